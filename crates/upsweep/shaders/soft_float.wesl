// Float arithmetic made of integers, with the kernel's DIGITS bits of precision and no largest value. It rounds exactly
// as IEEE 754 does on the host, which a GPU's own arithmetic does not promise, and it has f64's precision on any GPU.

import upsweep_gpu::util::dispatch::hidden_count;
import package::elements::order::SIGN;
import kernel::DIGITS;

// 128 bits, lowest word first.
alias Wide = vec4<u32>;

const ONE = Wide(1u, 0u, 0u, 0u);
// The exponent of the smallest f32.
const LOWEST_EXPONENT = -149;

// Its value is ±digits × 2^exponent.
struct Float {
    negative: bool,
    exponent: i32,
    digits: Wide,
}

fn wide_sum(a: Wide, b: Wide) -> Wide {
    let sum = a + b;
    let second = sum.x < a.x;
    let third = sum.y < a.y || (second && sum.y == 0xffffffffu);
    let fourth = sum.z < a.z || (third && sum.z == 0xffffffffu);
    return sum + Wide(vec4(false, second, third, fourth));
}

fn wide_negation(a: Wide) -> Wide {
    return wide_sum(~a, ONE);
}

fn shifted_up(a: Wide, by: u32) -> Wide {
    var x = select(a, Wide(0u, 0u, a.xy), (by & 64u) != 0u);
    x = select(x, Wide(0u, x.xyz), (by & 32u) != 0u);
    return (x << Wide(by % 32u)) | ((Wide(0u, x.xyz) >> Wide(1u)) >> Wide(31u - by % 32u));
}

fn shifted_down(a: Wide, by: u32) -> Wide {
    var x = select(a, Wide(a.zw, 0u, 0u), (by & 64u) != 0u);
    x = select(x, Wide(x.yzw, 0u), (by & 32u) != 0u);
    x = (x >> Wide(by % 32u)) | ((Wide(x.yzw, 0u) << Wide(1u)) << Wide(31u - by % 32u));
    return select(x, Wide(), by >= 128u);
}

// The lowest bit is sticky: it is set if any set bit is lost, so that an inexact result cannot look like a tie.
fn shifted_down_sticky(a: Wide, by: u32) -> Wide {
    let x = shifted_down(a, by);
    return x | (ONE * u32(any(shifted_up(x, by) != a)));
}

// The bits up to the highest that is set.
fn wide_length(a: Wide) -> u32 {
    let lengths = select(Wide(), Wide(32u, 64u, 96u, 128u) - countLeadingZeros(a), a != Wide());
    return max(max(lengths.x, lengths.y), max(lengths.z, lengths.w));
}

// Rounds to the nearest float, with ties to even. `digits` must be below 2^124.
fn rounded(negative: bool, exponent: i32, digits: Wide) -> Float {
    return rounded_to(DIGITS, negative, exponent, digits);
}

fn rounded_to(kept_digits: i32, negative: bool, exponent: i32, digits: Wide) -> Float {
    let width = wide_length(digits);
    let kept = select(LOWEST_EXPONENT, max(exponent + i32(width) - kept_digits, LOWEST_EXPONENT), width > 0u);
    let dropped = kept - (exponent - i32(124u - width));
    let quarters = shifted_down_sticky(shifted_up(digits, 124u - width), u32(dropped - 2));
    return Float(negative, kept, shifted_down(wide_sum(quarters, ONE * (1u + quarters.x / 4u % 2u)), 2u));
}

// The float as a signed number of units of 2^exponent. That must be at least 64 bits below its own exponent.
fn aligned(a: Float, exponent: i32) -> Wide {
    let magnitude = shifted_down_sticky(Wide(0u, 0u, a.digits.xy), u32(exponent + 64 - a.exponent));
    return select(magnitude, wide_negation(magnitude), a.negative);
}

fn sum_of(a: Float, b: Float) -> Float {
    let exponent = max(a.exponent, b.exponent) - 64;
    let sum = wide_sum(aligned(a, exponent), aligned(b, exponent));
    return rounded(sum.w >= SIGN, exponent, select(sum, wide_negation(sum), sum.w >= SIGN));
}

fn negated(a: Float) -> Float {
    return Float(!a.negative, a.exponent, a.digits);
}

fn wide_product(a: Wide, times: u32) -> Wide {
    let low = a & Wide(0xffffu);
    let high = a >> Wide(16u);
    let middle = wide_sum(high * (times & 0xffffu), low * (times >> 16u));
    let outer = wide_sum(low * (times & 0xffffu), shifted_up(high * (times >> 16u), 32u));
    return wide_sum(outer, shifted_up(middle, 16u));
}

fn product_of(a: Float, times: u32) -> Float {
    return rounded(a.negative, a.exponent, wide_product(a.digits, times));
}

fn product_of_floats(a: Float, b: Float) -> Float {
    let digits = Wide(a.digits.xy, 0u, 0u);
    let product = wide_sum(wide_product(digits, b.digits.x), shifted_up(wide_product(digits, b.digits.y), 32u));
    return rounded(a.negative != b.negative, a.exponent + b.exponent, product);
}

// This is long division, a bit at a time. `by` must be above 0.
fn quotient_of_floats(a: Float, by: Float) -> Float {
    let shifts = 62u - vec2(wide_length(a.digits), wide_length(by.digits));
    let divisor = shifted_up(by.digits, shifts.y).xy;
    var rest = shifted_up(a.digits, shifts.x).xy;
    var digits = vec2(0u);
    for (var bit = 0u; bit < hidden_count(57u); bit++) {
        let less = rest - divisor - vec2(0u, u32(rest.x < divisor.x));
        let fits = less.y < SIGN;
        rest = select(rest, less, fits);
        rest = 2u * rest + vec2(0u, rest.x >> 31u);
        digits = 2u * digits + vec2(u32(fits), digits.x >> 31u);
    }
    let exponent = a.exponent - i32(shifts.x) - by.exponent + i32(shifts.y) - 56;
    return rounded(a.negative, exponent, Wide(digits.x | u32(any(rest != vec2(0u))), digits.y, 0u, 0u));
}

// This is long division, a byte at a time, so `by` must be below 2^24.
fn quotient_of(a: Float, by: u32) -> Float {
    var digits = Wide(0u, 0u, a.digits.xy);
    var rest = 0u;
    for (var byte = 0u; byte < 16u; byte++) {
        rest = (rest << 8u) | (digits.w >> 24u);
        digits = shifted_up(digits, 8u) | (ONE * (rest / by));
        rest %= by;
    }
    return rounded(a.negative, a.exponent - 64, digits | (ONE * u32(rest != 0u)));
}
