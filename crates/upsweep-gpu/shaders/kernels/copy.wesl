// Copies words as fast as memory allows, which is the speed that the benchmark holds other kernels against. Each thread
// moves one vector, so both slices must start at their bindings, and the length must be a multiple of four.

import package::block::thread::{TILE, thread};
import package::util::dispatch::params;
import package::util::input_words::input_vector;
import package::util::output_words::store_vector;

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> input_vectors: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
@group(0) @binding(3) var<storage, read_write> output_vectors: array<vec4<u32>>;

struct Params {
    groups: u32,
    len: u32,
}

fn main(group: u32) {
    if group * TILE + 4u * thread < params.len {
        store_vector(group * TILE, thread, input_vector(group * TILE, thread));
    }
}
