// Converts packed 16-bit floats to f32, for a plan whose kernels take whole words.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::halves::{half_in, widen};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    input_offset: u32,
}

fn main(group: u32) {
    let end = min((group + 1u) * TILE, input_length());
    for (var index = group * TILE + thread; index < end; index += WORKGROUP) {
        let at = params.input_offset + index;
        output[index] = widen(half_in(input[at / 2u], at));
    }
}
