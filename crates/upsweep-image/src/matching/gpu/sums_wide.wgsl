// Sums of levels and of their squares, in two words each. The integrals wrap.
//
// A float becomes a level of `params.bits` bits over the picture's range. That hides whether a window is flat,
// so the top bits of the first sum count breaks: samples that differ from the one before or above.

alias Value = vec4<u32>;

const BREAK_BIT = 12u;

fn identity() -> Value {
    return Value();
}

fn combine(a: Value, b: Value) -> Value {
    let sum = a + b;
    return sum + Value(0u, u32(sum.x < a.x), 0u, u32(sum.z < a.z));
}

fn less(a: Value, b: Value) -> Value {
    return a - b - Value(0u, u32(a.x < b.x), 0u, u32(a.z < b.z));
}

fn wide_product(a: u32, b: u32) -> vec2<u32> {
    let parts = vec4(a & 0xffffu, a >> 16u, b & 0xffffu, b >> 16u);
    let low = parts.y * parts.z + ((parts.x * parts.z) >> 16u);
    let middle = parts.x * parts.w + (low & 0xffffu);
    return vec2(a * b, parts.y * parts.w + (low >> 16u) + (middle >> 16u));
}

// What one level is worth: a power of two.
fn level_step() -> f32 {
    let exponent = (bitcast<u32>(survey[range_at()].x) >> 23u) + 1u;
    return select(1.0, bitcast<f32>((max(exponent, params.bits + 1u) - params.bits) << 23u), params.bytes == 4u);
}

fn entry_of(place: vec2<u32>, channel: u32) -> Value {
    let index = (place.y * params.width + place.x) * params.channels + channel;
    var level = sample_bits(index);
    var breaks = 0u;
    if params.bytes == 4u {
        let before = index - min(place, vec2(1u)) * vec2(1u, params.width) * params.channels;
        breaks = u32(sample_bits(before.x) != level || sample_bits(before.y) != level);
        level = u32(round((bitcast<f32>(level) - survey[lows_at()][channel]) / level_step()));
    }
    return Value(level, breaks << BREAK_BIT, wide_product(level, level));
}

fn wide_to_float(words: vec2<u32>) -> f32 {
    return f32(words.y) * 4294967296.0 + f32(words.x);
}

// A level near the mean, and the sums of the distances from it and of their squares.
fn recentred(sums: Value, area: u32) -> vec3<f32> {
    let sum = vec2(sums.x, sums.y & ((1u << BREAK_BIT) - 1u));
    let level = u32(wide_to_float(sum) / f32(area) + 0.5);
    let rest = i32(sum.x - area * level);
    let factor = combine(Value(sum, 0u, 0u), Value(u32(rest), u32(rest >> 31u), 0u, 0u));
    let squares = less(sums, Value(0u, 0u, wide_product(level, factor.x) + vec2(0u, level * factor.y)));
    return vec3(f32(level), f32(rest), wide_to_float(squares.zw));
}

// Over a larger area, their count could wrap.
fn has_breaks(sums: Value, area: u32) -> bool {
    return sums.y >> BREAK_BIT != 0u || area >> (32u - BREAK_BIT) != 0u;
}
