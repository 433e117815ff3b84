// An entry of the summed-area tables for any picture: a sum of levels and a sum of their squares, in two words each.
// The tables wrap, which does no harm as long as one window's sums fit.
//
// A float becomes a level of `params.level_bits` bits over the picture's range. That rounding hides whether a window is
// truly flat, so the top bits of the first sum count breaks: samples that differ from the one before or above.
// In the pass without outliers, the breaks are the samples that were replaced instead, which are those of level 0.

import upsweep_gpu::util::dispatch::params;
import package::matching::statistics::{lows_at, range_at};
import package::picture::sample_bits;
import kernel::statistics;

alias Value = vec4<u32>;

const BREAK_BIT = 12u;

fn identity() -> Value {
    return Value();
}

fn combine(a: Value, b: Value) -> Value {
    let sum = a + b;
    return sum + Value(0u, u32(sum.x < a.x), 0u, u32(sum.z < a.z));
}

fn subtract(a: Value, b: Value) -> Value {
    return a - b - Value(0u, u32(a.x < b.x), 0u, u32(a.z < b.z));
}

fn wide_product(a: u32, b: u32) -> vec2<u32> {
    let parts = vec4(a & 0xffffu, a >> 16u, b & 0xffffu, b >> 16u);
    let low = parts.y * parts.z + ((parts.x * parts.z) >> 16u);
    let middle = parts.x * parts.w + (low & 0xffffu);
    return vec2(a * b, parts.y * parts.w + (low >> 16u) + (middle >> 16u));
}

// What one level is worth. It is a power of two, so dividing by it is exact.
fn level_step() -> f32 {
    let exponent = (bitcast<u32>(statistics[range_at()].x) >> 23u) + 1u;
    return select(
        1.0,
        bitcast<f32>((max(exponent, params.level_bits + 1u) - params.level_bits) << 23u),
        params.picture.bytes == 4u,
    );
}

fn entry_of(place: vec2<u32>, channel: u32) -> Value {
    let index = (place.y * params.picture.width + place.x) * params.picture.channels + channel;
    var level = sample_bits(index);
    var breaks = 0u;
    if params.picture.bytes == 4u {
        let before = index - min(place, vec2(1u)) * vec2(1u, params.picture.width) * params.picture.channels;
        let differs = sample_bits(before.x) != level || sample_bits(before.y) != level;
        level = u32(round((bitcast<f32>(level) - statistics[lows_at()][channel]) / level_step()));
        breaks = u32(select(differs, level == 0u, statistics[range_at()].z != 0.0));
    }
    return Value(level, breaks << BREAK_BIT, wide_product(level, level));
}

fn wide_to_float(words: vec2<u32>) -> f32 {
    return f32(words.y) * 4294967296.0 + f32(words.x);
}

// Returns a level near the mean, and the sums of the distances from it and of their squares. Doing that in integers
// avoids the cancellation that a variance suffers in floats.
fn recentred(sums: Value, area: u32) -> vec3<f32> {
    let sum = vec2(sums.x, sums.y & ((1u << BREAK_BIT) - 1u));
    let level = u32(wide_to_float(sum) / f32(area) + 0.5);
    let rest = i32(sum.x - area * level);
    let factor = combine(Value(sum, 0u, 0u), Value(u32(rest), u32(rest >> 31u), 0u, 0u));
    let squares = subtract(sums, Value(0u, 0u, wide_product(level, factor.x) + vec2(0u, level * factor.y)));
    return vec3(f32(level), f32(rest), wide_to_float(squares.zw));
}

// Over a very large area the count could wrap, so there it always says that there are some.
fn has_breaks(sums: Value, area: u32) -> bool {
    return sums.y >> BREAK_BIT != 0u || area >> (32u - BREAK_BIT) != 0u;
}
