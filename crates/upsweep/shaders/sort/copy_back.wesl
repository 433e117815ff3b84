// Copies a result that has ended up in a spare buffer, as after an odd number of sweeps. A workgroup takes a tile of
// elements.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    input_offset: u32,
    output_offset: u32,
    // The words of an element.
    words: u32,
}

fn main(group: u32) {
    let end = min((group + 1u) * TILE, input_length()) * params.words;
    for (var at = group * TILE * params.words + thread; at < end; at += WORKGROUP) {
        output[params.output_offset + at] = input[params.input_offset + at];
    }
}
