// Floats that are really scaled integers. `scaled.rs` is its twin.
//
// The format defines a scale in f64 arithmetic, which few GPUs have and none must round as the CPU does. So it is
// done in integers. Operands stay between 2^−64 and 2^64, so no result is infinite or subnormal.

import package::numbers::keys::{float_of_key, key_of_float};
import package::numbers::number::{WIDE, ZERO, Number, minus, wrapped};
import package::soft_float::{
    LOWEST_EXPONENT, Float, Wide, negated, product_of_floats, quotient_of_floats, rounded_to, shifted_down, shifted_up,
    sum_of, wide_length,
};

const DIGITS = 53;
const FLOAT_ONE = Float(false, 0, Wide(1u, 0u, 0u, 0u));
// Adding this rounds a number below 2^51 to an integer.
const ROUNDER = Float(false, 0, Wide(0u, 0x180000u, 0u, 0u));

// The floats `index × step + offset`, or if it divides `index / inverse + offset`. Each is the bits of an f64.
struct Scale {
    step: Number,
    inverse: Number,
    offset: Number,
    divides: bool,
}

// The exponent of a float's top bit, which for 0 is very low.
fn exponent_of(bits: Number, is_f64: bool) -> i32 {
    return select(i32((bits.x >> 23u) & 0xffu) - 127, i32((bits.y >> 20u) & 0x7ffu) - 1023, is_f64);
}

// A tiny float counts as 0.
fn unpacked(bits: Number, is_f64: bool) -> Float {
    let top = exponent_of(bits, is_f64);
    // An f32 is widened to as many digits as an f64 has.
    let fraction = select(Number(bits.x << 29u, bits.x >> 3u), bits, is_f64);
    let digits = Wide(fraction.x, (fraction.y & 0xfffffu) | 0x100000u, 0u, 0u);
    let negative = select(bits.x, bits.y, is_f64) >= 0x80000000u;
    return Float(negative & (top >= -64), select(top - 52, LOWEST_EXPONENT, top < -64), select(digits, Wide(), top < -64));
}

// `value` must have been rounded to the type's digits.
fn packed_float(value: Float, is_f64: bool) -> Number {
    let length = wide_length(value.digits);
    let top = value.exponent + i32(length) - 1;
    let digits = shifted_down(shifted_up(value.digits, 64u - length), 11u).xy;
    let sign = u32(value.negative) << 31u;
    let as_f32 = Number(sign | (u32(top + 127) << 23u) | ((digits.y & 0xfffffu) << 3u) | (digits.x >> 29u), 0u);
    let as_f64 = Number(digits.x, sign | (u32(top + 1023) << 20u) | (digits.y & 0xfffffu));
    return select(select(as_f32, as_f64, is_f64), ZERO, length == 0u);
}

fn value_of(key: Number) -> Float {
    return unpacked(float_of_key(key), WIDE);
}

// Whether a key's float is neither huge, infinite nor NaN.
fn is_in_range(key: Number) -> bool {
    return exponent_of(float_of_key(key), WIDE) < 64;
}

fn is_valid_scale(factor: Number, offset: Number) -> bool {
    let in_range = vec2<u32>(vec2(exponent_of(factor, true), exponent_of(offset, true)) + 64) < vec2(128u);
    return in_range.x && factor.y < 0x80000000u && (in_range.y || all(offset == ZERO));
}

fn reciprocal(bits: Number) -> Number {
    return packed_float(quotient_of_floats(FLOAT_ONE, unpacked(bits, true)), true);
}

// The index of the nearest float on a scale, or 0 if that is too far.
fn index_on_scale(scale: Scale, key: Number) -> Number {
    let distance = sum_of(value_of(key), negated(unpacked(scale.offset, true)));
    let steps = product_of_floats(distance, unpacked(scale.inverse, true));
    let is_near = steps.exponent + i32(wide_length(steps.digits)) <= select(31, 50, WIDE);
    let index = wrapped(sum_of(steps, ROUNDER).digits.xy - ROUNDER.digits.xy);
    return select(ZERO, index, is_in_range(key) & is_near);
}

// An index is signed, and only its low 52 bits count.
fn key_on_scale(scale: Scale, index: Number) -> Number {
    let extended = Number(index.x, u32(i32(index.y << 12u) >> 12u));
    let negative = select(index.x, extended.y, WIDE) >= 0x80000000u;
    let steps = Float(negative, 0, Wide(select(wrapped(extended), minus(ZERO, extended), negative), 0u, 0u));
    var value: Float;
    if WIDE && scale.divides {
        value = quotient_of_floats(steps, unpacked(scale.inverse, true));
    } else {
        value = product_of_floats(steps, unpacked(scale.step, true));
    }
    return key_of_value(sum_of(value, unpacked(scale.offset, true)));
}

fn key_of_value(value: Float) -> Number {
    var nearest = value;
    if !WIDE {
        nearest = rounded_to(24, value.negative, value.exponent, value.digits);
    }
    return key_of_float(packed_float(nearest, WIDE));
}
