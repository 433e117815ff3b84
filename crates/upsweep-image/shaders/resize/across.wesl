// The second pass of a separable resize, which filters along the rows.
//
// Each thread makes one value in all four rows of a stack, which share their weights. The workgroup then transposes
// those through its memory, so that a thread has four neighbouring samples of one row, which it can write as a word.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::resize::samples::{APART, LANES, Part, store_samples, unweighted};

// For each new pixel: its first old one, and its weights by fours.
@group(0) @binding(0) var<storage, read_write> firsts: array<u32>;
@group(0) @binding(1) var<storage, read_write> weights: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> between: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> output: array<atomic<u32>>;

struct Params {
    part: Part,
    groups: u32,
    output_offset: u32,
    taps: u32,
    old_width: u32,
    new_width: u32,
}

var<workgroup> transposed: array<array<f32, WORKGROUP>, 4>;

fn filtered(stack: u32, value: u32) -> vec4<f32> {
    let pixel = min(value / LANES, params.new_width - 1u);
    let start = 4u * stack * params.part.vectors + value % LANES;
    let first = firsts[pixel];
    var sums = vec4(0.0);
    for (var tap = 0u; tap < params.taps; tap += 4u) {
        let weight = weights[tap / 4u * params.new_width + pixel];
        let at = start + min(first + tap + vec4(0u, 1u, 2u, 3u), vec4(params.old_width - 1u)) * LANES;
        sums += mat4x4(between[at.x], between[at.y], between[at.z], between[at.w]) * weight;
    }
    return sums;
}

fn transposed_four(row: u32, index: u32) -> vec4<f32> {
    let at = 4u * index;
    return unweighted(
        vec4(transposed[row][at], transposed[row][at + 1u], transposed[row][at + 2u], transposed[row][at + 3u]),
    );
}

fn main(group: u32) {
    const VECTORS = WORKGROUP / 4u;
    let groups_per_stack = (params.new_width * LANES + WORKGROUP - 1u) / WORKGROUP;
    let stack = group / groups_per_stack;
    let part = group % groups_per_stack;
    let sums = filtered(stack, part * WORKGROUP + thread);
    for (var row = 0u; row < 4u; row++) { // unroll
        transposed[row][thread] = sums[row];
    }
    workgroupBarrier();

    let row = thread / VECTORS;
    let index = thread % VECTORS;
    if !APART {
        store_samples(part * VECTORS + index, 4u * stack + row, transposed_four(row, index));
    } else if index < VECTORS / 2u {
        let colours = vec4(transposed_four(row, 2u * index).xz, transposed_four(row, 2u * index + 1u).xz);
        store_samples(part * VECTORS / 2u + index, 4u * stack + row, colours);
    }
}
