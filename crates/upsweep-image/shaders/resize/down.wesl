// The first pass of a separable resize, which filters down the columns.
//
// Each thread takes four neighbouring values into a stack of four new rows. Those rows draw on nearly the same old
// ones, so each load serves sixteen sums. The input may hold only some of the old rows that a stack needs, and its sums
// then wait in `between` for the next dispatch.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::resize::samples::{LANES, WEIGHTED, Part, is_alpha, load_values, open_input};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> alpha: array<u32>;
// For each stack: its first old row, and for each of `params.taps` rows from there the weights of its four new ones.
@group(0) @binding(2) var<storage, read_write> firsts: array<u32>;
@group(0) @binding(3) var<storage, read_write> weights: array<vec4<f32>>;
// The four rows of a stack, for each of its values.
@group(0) @binding(4) var<storage, read_write> between: array<vec4<f32>>;

struct Params {
    part: Part,
    groups: u32,
    input_offset: u32,
    alpha_offset: u32,
    taps: u32,
    first_stack: u32,
    stacks: u32,
    // Whether earlier old rows have been added already, and whether these are the last.
    resumes: u32,
    finishes: u32,
}

// The old rows that a thread loads at once.
const RUN = 3u;

// Clamps the sums between the passes, as libraries that store whole samples there do. A premultiplied colour stays
// between black and white at its alpha.
fn clamped(sums: mat4x4<f32>, lane: u32) -> vec4<f32> {
    let largest = f32(params.part.largest);
    if !WEIGHTED {
        return clamp(sums[lane], vec4(0.0), vec4(largest));
    }
    let white = sums[lane | (LANES - 1u)] * largest;
    return select(clamp(sums[lane], min(white, vec4(0.0)), max(white, vec4(0.0))), sums[lane], is_alpha()[lane]);
}

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    if index >= params.part.vectors * params.stacks {
        return;
    }
    open_input();
    let stack = params.first_stack + index / params.part.vectors;
    let first = firsts[stack];
    var sums = mat4x4<f32>();
    if params.resumes != 0u {
        sums = mat4x4(
            between[4u * index], between[4u * index + 1u], between[4u * index + 2u], between[4u * index + 3u],
        );
    }
    let end = min(first + params.taps, params.part.end_row);
    for (var y = max(first, params.part.first_row); y < end; y += RUN) {
        for (var turn = 0u; turn < RUN; turn++) { // unroll
            let row = min(y + turn, end - 1u);
            let weight = select(vec4(0.0), weights[stack * params.taps + row - first], y + turn < end);
            let values = load_values(index % params.part.vectors, row);
            sums += mat4x4(weight * values.x, weight * values.y, weight * values.z, weight * values.w);
        }
    }
    for (var lane = 0u; lane < 4u; lane++) { // unroll
        between[4u * index + lane] = select(sums[lane], clamped(sums, lane), params.finishes != 0u);
    }
}
