// For the Python package: writes 0, step, 2 × step and so on, starting again after each period. A thread takes an
// element.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;

@group(0) @binding(0) var<storage, read_write> output: array<u32>;

struct Params {
    groups: u32,
    elements: u32,
    period: u32,
    step: u32,
}

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at < params.elements {
        output[at] = at % params.period * params.step;
    }
}
