// For the Python package: transposes a stack of matrices, so that any axis can become the last. Each thread writes one
// element, which it may also cut to its low word or extend to two.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

struct Params {
    groups: u32,
    elements: u32,
    // The shape of each matrix of the input.
    rows: u32,
    columns: u32,
    input_words: u32,
    output_words: u32,
    is_signed: u32,
}

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at >= params.elements {
        return;
    }
    let within = at % (params.rows * params.columns);
    let source = at - within + within % params.rows * params.columns + within / params.rows;
    let low = input[source * params.input_words];
    output[at * params.output_words] = low;
    if params.output_words == 2u {
        var high = select(0u, 0xffffffffu, params.is_signed == 1u && low >= 0x80000000u);
        if params.input_words == 2u {
            high = input[2u * source + 1u];
        }
        output[2u * at + 1u] = high;
    }
}
