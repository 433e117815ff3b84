// Copies the element at each index. Each thread writes one word of the output, so writes are coalesced whatever an
// element's size. An index past the input leaves its output as it was.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> indices: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

struct Params {
    // The number of indices.
    length: Length,
    groups: u32,
    input_offset: u32,
    indices_offset: u32,
    output_offset: u32,
    input_len: u32,
}

// The words of an element.
const WORDS: u32 = constants::WORDS;

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at / WORDS < input_length() {
        let index = indices[params.indices_offset + at / WORDS];
        if index < params.input_len {
            output[params.output_offset + at] = input[params.input_offset + index * WORDS + at % WORDS];
        }
    }
}
