// An f64 sum of f32 elements, in integer arithmetic: few GPUs have f64, and compilers that regroup
// floats undo compensated sums.
//
// `xy` is a signed 64-bit mantissa, low word first, within 2^61 of zero. It counts units of
// 2^(z - UNIT_BIAS). `w` has a bit for each infinity met; a NaN sets both.

alias Value = vec4<u32>;

// f32's bias, its 23 bits of fraction, and the 37 bits that a mantissa is moved up by.
const UNIT_BIAS = 127u + 23u + 37u;

fn identity() -> Value {
    return Value();
}

fn lift(word: u32, index: u32) -> Value {
    let magnitude = word & ~SIGN;
    let exponent = max(magnitude >> 23u, 1u);
    let high = (magnitude - ((exponent - 1u) << 23u)) << 5u;
    let infinity = select(0u, 1u << (word >> 31u), magnitude == INFINITE);
    return Value(0u, select(high, 0u - high, word >= SIGN), exponent, select(infinity, 3u, magnitude > INFINITE));
}

fn shift_down(mantissa: vec2<u32>, bits: u32) -> vec2<u32> {
    let high = bitcast<i32>(mantissa.y);
    if bits >= 32u {
        return bitcast<vec2<u32>>(vec2(high >> min(bits - 32u, 31u), high >> 31u));
    }
    return vec2((mantissa.x >> bits) | ((mantissa.y << 1u) << (31u - bits)), bitcast<u32>(high >> bits));
}

fn add_wide(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let low = a.x + b.x;
    return vec2(low, a.y + b.y + u32(low < a.x));
}

fn combine(a: Value, b: Value) -> Value {
    let exponent = max(a.z, b.z);
    let sum = add_wide(shift_down(a.xy, exponent - a.z), shift_down(b.xy, exponent - b.z));
    let grew = u32(sum.y + (1u << 29u) >= (1u << 30u));
    return Value(shift_down(sum, grew), exponent + grew, a.w | b.w);
}

fn as_f64(total: Value) -> vec2<u32> {
    if total.w != 0u {
        return vec2(0u, select(select(0x7ff00000u, 0xfff00000u, total.w == 2u), 0x7ff80000u, total.w == 3u));
    }
    let sign_bit = total.y & SIGN;
    var mantissa = select(total.xy, add_wide(~total.xy, vec2(1u, 0u)), sign_bit != 0u);
    if all(mantissa == vec2(0u)) {
        return vec2(0u);
    }
    // Bring the leading one to bit 61, and round to 53 bits. That one then adds to the exponent.
    var exponent = 1023u + 61u + total.z - UNIT_BIAS - 1u;
    while mantissa.y < (1u << 29u) {
        mantissa = add_wide(mantissa, mantissa);
        exponent--;
    }
    let rounded = shift_down(add_wide(mantissa, vec2(1u << 8u, 0u)), 9u);
    return vec2(rounded.x, sign_bit | ((exponent << 20u) + rounded.y));
}

fn write_answer(total: Value) {
    let bits = as_f64(total);
    output[params.output_at] = bits.x;
    output[params.output_at + 1u] = bits.y;
}
