// For the Python package: gives each element another type, with NumPy's results. A thread takes an element.
//
// It works in integers, so that f64 needs no feature and every rounding is exact. A type of under 32 bits is stored as
// the word or the f32 of the same value.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::elements::order::{FLOAT, SIGN, SIGNED};
import package::soft_float::{
    Float, ONE, Wide, shifted_down, shifted_down_sticky, shifted_up, wide_length, wide_negation, wide_sum,
};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

struct Params {
    groups: u32,
    elements: u32,
    input_kind: u32,
    input_words: u32,
    output_kind: u32,
    // A bool has 1.
    output_bits: u32,
}

// The exponents that stand for those two. They are above that of any number.
const INFINITY = 2000;
const NAN = 3000;

// A binary format of IEEE 754.
struct Format {
    // Of the significand, with its hidden bit.
    digits: u32,
    // The exponents of the smallest subnormal, and of the largest power of two.
    lowest: i32,
    highest: i32,
}

fn format_of(bits: u32) -> Format {
    let sizes = select(select(vec2(11, 15), vec2(24, 127), bits == 32u), vec2(53, 1023), bits == 64u);
    return Format(u32(sizes.x), 2 - sizes.x - sizes.y, sizes.y);
}

fn load(at: u32) -> Float {
    let is_wide = params.input_words == 2u;
    let high = input[(at + 1u) * params.input_words - 1u];
    let bits = select(Wide(high, 0u, 0u, 0u), Wide(input[at * params.input_words], high, 0u, 0u), is_wide);
    let sign = select(Wide(SIGN, 0u, 0u, 0u), Wide(0u, SIGN, 0u, 0u), is_wide);
    let negative = high >= SIGN && (params.input_kind == SIGNED || params.input_kind == FLOAT);
    if params.input_kind != FLOAT {
        return Float(negative, 0, select(bits, wide_sum(shifted_up(sign, 1u), wide_negation(bits)), negative));
    }
    let format = format_of(32u * params.input_words);
    let field = shifted_down(bits & ~sign, format.digits - 1u);
    let fraction = (bits & ~sign) ^ shifted_up(field, format.digits - 1u);
    let digits = fraction | shifted_up(min(field, ONE), format.digits - 1u);
    let special = select(INFINITY, NAN, any(fraction != Wide()));
    let exponent = format.lowest + max(i32(field.x), 1) - 1;
    return Float(negative, select(exponent, special, i32(field.x) > 2 * format.highest), digits);
}

// The significand in units of 2^unit, rounded towards 0.
fn in_units(number: Float, unit: i32) -> Wide {
    let up = shifted_up(number.digits, u32(clamp(number.exponent - unit, 0, 64)));
    return shifted_down(up, u32(max(unit - number.exponent, 0)));
}

// The exponent of the last digit that the format keeps.
fn last_unit(number: Float, format: Format) -> i32 {
    return max(number.exponent + i32(wide_length(number.digits)) - i32(format.digits), format.lowest);
}

// Rounds to the nearest, with ties to even.
fn nearest(number: Float, format: Format) -> Float {
    let dropped = max(last_unit(number, format) - number.exponent, 0);
    let quarters = shifted_down_sticky(shifted_up(number.digits, 2u), u32(dropped));
    let digits = shifted_down(wide_sum(quarters, ONE * (1u + quarters.x / 4u % 2u)), 2u);
    return Float(number.negative, number.exponent + dropped, digits);
}

fn float_bits(exact: Float) -> Wide {
    let own = format_of(params.output_bits);
    let stored = format_of(max(params.output_bits, 32u));
    let number = nearest(exact, own);
    let unit = last_unit(number, stored);
    // The hidden bit adds the 1 that the field of a normal number lacks here.
    let field = shifted_up(ONE * u32(unit - stored.lowest), stored.digits - 1u);
    var bits = select(Wide(), wide_sum(field, in_units(number, unit)), any(number.digits != Wide()));
    if number.exponent + i32(wide_length(number.digits)) > own.highest + 1 {
        bits = shifted_up(ONE * (u32(4 * stored.highest + 2) + u32(exact.exponent == NAN)), stored.digits - 2u);
    }
    return bits | shifted_up(ONE * u32(number.negative), max(params.output_bits, 32u) - 1u);
}

fn integer_bits(number: Float) -> Wide {
    let magnitude = in_units(number, 0);
    let bits = select(magnitude, wide_negation(magnitude), number.negative);
    let spare = 32u - min(params.output_bits, 32u);
    let top = bits.x << spare;
    let word = select(top >> spare, bitcast<u32>(bitcast<i32>(top) >> spare), params.output_kind == SIGNED);
    return Wide(select(word, u32(any(number.digits != Wide())), params.output_bits == 1u), bits.yzw);
}

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at >= params.elements {
        return;
    }
    let number = load(at);
    let bits = select(integer_bits(number), float_bits(number), params.output_kind == FLOAT);
    if params.output_bits == 64u {
        output[2u * at] = bits.x;
        output[2u * at + 1u] = bits.y;
    } else {
        output[at] = bits.x;
    }
}
