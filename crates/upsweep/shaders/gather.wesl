// Copies the element at each index. Each thread writes one word of the output, so writes are coalesced whatever an
// element's size. An index past the input leaves its output as it was.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::moves::{Word, copy_unit};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> indices: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<Word>;

struct Params {
    // The number of indices.
    length: Length,
    groups: u32,
    input_offset: u32,
    indices_offset: u32,
    output_offset: u32,
    input_len: u32,
}

// The words of an element. A 16-bit float counts as one.
const WORDS: u32 = constants::WORDS;

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at / WORDS < input_length() {
        let index = indices[params.indices_offset + at / WORDS];
        if index < params.input_len {
            copy_unit(params.input_offset + index * WORDS + at % WORDS, params.output_offset + at);
        }
    }
}
