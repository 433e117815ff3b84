// The second of a reduction's two dispatches. One workgroup reduces the partial results, and writes the answer.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::halves::{HALVES, half_in, narrow, widen};
import package::elements::operators::{OP, SUM, VALUE_KIND};
import package::elements::order::FLOAT;
import package::elements::texels::texel_sample;
import package::reduce::accumulator::{NOWHERE, WIDE_SUM};
import package::reduce::float_sum::float_sum_as_f64;
@publish import package::reduce::accumulator::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> partials: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    input_offset: u32,
    output_offset: u32,
    most_partials: u32,
    // The minimum or the maximum of no elements.
    when_empty: u32,
}

// Whether the answer is where the extreme lies, and not its value.
const WANTS_INDEX: bool = constants::WANTS_INDEX;

@if(!FROM_TEXTURE)
fn element_at(index: u32) -> u32 {
    let at = params.input_offset + index;
    if HALVES {
        return widen(half_in(input[at / 2u], at));
    }
    return input[at];
}

@if(FROM_TEXTURE)
fn element_at(index: u32) -> u32 {
    return texel_sample(index);
}

fn answer_of(total: Value) -> vec2<u32> {
    if WANTS_INDEX {
        return total.yy;
    }
    if OP == SUM {
        return select(total.xy, float_sum_as_f64(total), WIDE_SUM && VALUE_KIND == FLOAT);
    }
    // The element is read again, since its key has lost the sign of a zero and the payload of a NaN.
    if total.y != NOWHERE {
        return vec2(element_at(total.y));
    }
    return vec2(params.when_empty);
}

fn write_answer(answer: vec2<u32>) {
    let at = params.output_offset;
    if HALVES && !WANTS_INDEX && !WIDE_SUM {
        let shift = at % 2u * 16u;
        output[at / 2u] = (output[at / 2u] & ~(0xffffu << shift)) | (narrow(answer.x) << shift);
        return;
    }
    output[at] = answer.x;
    if WIDE_SUM {
        output[at + 1u] = answer.y;
    }
}

fn main(group: u32) {
    // A workgroup that had no tile may not have run.
    let count = min((input_length() + TILE - 1u) / TILE, params.most_partials);
    var own = identity();
    for (var at = thread * 4u; at < count * 4u; at += WORKGROUP * 4u) {
        own = combine(own, Value(partials[at], partials[at + 1u], partials[at + 2u], partials[at + 3u]));
    }
    let total = block_reduce(own);
    if thread == 0u {
        write_answer(answer_of(total));
    }
}
