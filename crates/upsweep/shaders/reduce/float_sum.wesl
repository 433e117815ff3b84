// An f64 sum of f32 elements, in integer arithmetic. Few GPUs have f64, and a compiler that regroups floats would undo
// a compensated sum.
//
// In a sum, `xy` is a signed 64-bit mantissa within 2^61 of zero, low word first. It counts units of 2^(z - UNIT_BIAS).
// `w` has a bit for each of the two infinities that has been added, and a NaN sets both.

import package::elements::order::{INFINITE, SIGN, add_wide};

// f32's bias, its 23 bits of fraction, and the 37 bits that a mantissa is moved up by.
const UNIT_BIAS = 127u + 23u + 37u;

fn float_sum_of(element: u32) -> vec4<u32> {
    let magnitude = element & ~SIGN;
    let exponent = max(magnitude >> 23u, 1u);
    let high = (magnitude - ((exponent - 1u) << 23u)) << 5u;
    let infinity = select(0u, 1u << (element >> 31u), magnitude == INFINITE);
    return vec4(0u, select(high, 0u - high, element >= SIGN), exponent, select(infinity, 3u, magnitude > INFINITE));
}

fn shift_down(mantissa: vec2<u32>, bits: u32) -> vec2<u32> {
    let high = bitcast<i32>(mantissa.y);
    if bits >= 32u {
        return bitcast<vec2<u32>>(vec2(high >> min(bits - 32u, 31u), high >> 31u));
    }
    return vec2((mantissa.x >> bits) | ((mantissa.y << 1u) << (31u - bits)), bitcast<u32>(high >> bits));
}

// Aligns both to the larger exponent, and halves a mantissa that has grown out of its range.
fn add_float_sums(a: vec4<u32>, b: vec4<u32>) -> vec4<u32> {
    let exponent = max(a.z, b.z);
    let sum = add_wide(shift_down(a.xy, exponent - a.z), shift_down(b.xy, exponent - b.z));
    let grew = u32(sum.y + (1u << 29u) >= (1u << 30u));
    return vec4(shift_down(sum, grew), exponent + grew, a.w | b.w);
}

// The bits of the nearest f64.
fn float_sum_as_f64(sum: vec4<u32>) -> vec2<u32> {
    if sum.w != 0u {
        return vec2(0u, select(select(0x7ff00000u, 0xfff00000u, sum.w == 2u), 0x7ff80000u, sum.w == 3u));
    }
    let sign_bit = sum.y & SIGN;
    var mantissa = select(sum.xy, add_wide(~sum.xy, vec2(1u, 0u)), sign_bit != 0u);
    if all(mantissa == vec2(0u)) {
        return vec2(0u);
    }
    // The leading one is brought to bit 61, and the mantissa rounded to 53 bits. That one then adds 1 to the exponent.
    var exponent = 1023u + 61u + sum.z - UNIT_BIAS - 1u;
    while mantissa.y < (1u << 29u) {
        mantissa = add_wide(mantissa, mantissa);
        exponent--;
    }
    let rounded = shift_down(add_wide(mantissa, vec2(1u << 8u, 0u)), 9u);
    return vec2(rounded.x, sign_bit | ((exponent << 20u) + rounded.y));
}
