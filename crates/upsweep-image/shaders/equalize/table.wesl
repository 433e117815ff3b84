// The middle step of histogram equalisation, between a cumulative histogram and `look_up.wesl`. Each thread finds the
// new level for one old one, in proportion to the samples at or below it. The colour channels share one table.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;

// The cumulative counts of each channel.
@group(0) @binding(0) var<storage, read_write> counts: array<u32>;
@group(0) @binding(1) var<storage, read_write> table: array<u32>;

struct Params {
    groups: u32,
    // The samples that were counted. They come in pixels of `step`, of which the first `colours` are equalised.
    samples: u32,
    step: u32,
    colours: u32,
    bins: u32,
    // The highest level of the frame's depth, and the range that the new levels span.
    largest: u32,
    black: u32,
    white: u32,
}

fn total() -> u32 {
    return params.samples / params.step * params.colours;
}

// How many samples are at or below a level. Levels past the depth count as the highest.
fn up_to(level: u32) -> u32 {
    var count = 0u;
    for (var channel = 0u; channel < params.colours; channel++) {
        count += counts[channel * params.bins + level];
    }
    return select(total(), count, level < params.largest);
}

// The count of the lowest level that has any, which is found by a binary search.
fn darkest() -> u32 {
    var level = 0u;
    for (var half = params.bins / 2u; half > 0u; half /= 2u) {
        level += select(0u, half, up_to(level + half - 1u) == 0u);
    }
    return up_to(level);
}

// Computes part × span / whole, with ties to even. The product does not fit a word, but a float comes within one of the
// quotient, and the remainder, which does fit, corrects it.
fn scaled(part: u32, span: u32, whole: u32) -> u32 {
    var quotient = u32(f32(part) / f32(whole) * f32(span));
    let rest = i32(part * span - quotient * whole);
    quotient += u32(rest >= i32(whole)) - u32(rest < 0);
    return quotient + u32(2u * (part * span - quotient * whole) + quotient % 2u > whole);
}

fn main(group: u32) {
    let level = group * WORKGROUP + thread;
    let least = darkest();
    let spread = scaled(max(up_to(level), least) - least, params.white - params.black, max(total() - least, 1u));
    table[level] = select(params.black + spread, min(level, params.largest), least == total());
}
