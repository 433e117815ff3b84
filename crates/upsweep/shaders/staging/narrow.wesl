// Rounds f32 results to packed 16-bit floats.
//
// A thread takes the two elements of one word of the output, so it can store that word whole. Only the first word and
// the last may reach past the slice, and there the other half is left alone.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{LengthPair, first_length, second_length};
import upsweep_gpu::util::output_bytes::store_bytes;
import package::elements::halves::narrow;

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<atomic<u32>>;

struct Params {
    // There are as many elements as both together, since a merge has two inputs.
    lengths: LengthPair,
    groups: u32,
    output_offset: u32,
}

fn main(group: u32) {
    let start = params.output_offset;
    let end = start + first_length() + second_length();
    for (var word = group * TILE + thread; word < (group + 1u) * TILE; word += WORKGROUP) {
        // The elements of this word that lie in the slice, counted from the start of the binding.
        let word_start = 2u * (start / 2u + word);
        let first = max(word_start, start);
        let past = min(word_start + 2u, end);
        if first < past {
            let pair = narrow(input[first - start]) | (narrow(input[past - 1u - start]) << 16u);
            store_bytes(2u * first, pair, 2u * (past - first));
        }
    }
}
