// For the Python package: copies a strided view of an array, which may be a slice, a transposition or a broadcast. Its
// first axis may also go through a list of indices. A thread writes an element.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
// The length and the stride of each axis, from the last. A negative stride wraps.
@group(0) @binding(1) var<storage, read_write> axes: array<vec2<u32>>;
@group(0) @binding(2) var<storage, read_write> indices: array<i32>;
@group(0) @binding(3) var<storage, read_write> output: array<u32>;

struct Params {
    groups: u32,
    elements: u32,
    words: u32,
    first: u32,
    axis_count: u32,
    // With indices, the length of the input's first axis, from whose end a negative one counts. Otherwise it is 0.
    indexed_len: u32,
}

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at >= params.elements {
        return;
    }
    var source = params.first;
    var rest = at;
    for (var axis = 0u; axis + 1u < params.axis_count; axis++) {
        source += rest % axes[axis].x * axes[axis].y;
        rest /= axes[axis].x;
    }
    if params.indexed_len != 0u {
        rest = bitcast<u32>(indices[rest]) + select(0u, params.indexed_len, indices[rest] < 0);
    }
    source += rest * axes[params.axis_count - 1u].y;
    for (var word = 0u; word < params.words; word++) {
        output[at * params.words + word] = input[source * params.words + word];
    }
}
