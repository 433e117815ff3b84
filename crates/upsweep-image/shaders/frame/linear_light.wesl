// Turns texels of half floats in linear light into 16-bit PQ signals, or back, in place. Each thread takes one texel.
// `linear_light.rs` makes the matrix and the table.
//
// WGSL leaves the rounding of floats open, and every device must give the same signals. So this does its own floating
// point in integers, and takes the curve from a table that it interpolates.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;

@group(0) @binding(0) var<storage, read_write> texels: array<u32>;
// The matrix between the two sets of primaries, by rows, with 15 bits after the point. The curve follows it.
@group(0) @binding(1) var<storage, read_write> table: array<u32>;

struct Params {
    groups: u32,
    count: u32,
    makes_light: u32,
}

const CURVE_START = 9u;
// On the way to signals, the curve has so many entries for each of so many doublings of light, from 2^-DARKEST on.
const ENTRIES_IN_OCTAVE = 32u;
const OCTAVES = 44u;
const DARKEST = 26u;
// On the way back, it has the bits of a float for each signal that is a multiple of this.
const SIGNAL_STRIDE = 16u;

// Each is `mantissas` × 2^`exponents`, with a mantissa of at most 14 bits.
struct Colour {
    mantissas: vec3<i32>,
    exponents: vec3<i32>,
}

// A NaN counts as 0, and an infinity as the largest half.
fn colour_of_halves(halves: vec3<u32>) -> Colour {
    let given = halves & vec3(0x7fffu);
    let bits = select(min(given, vec3(0x7bffu)), vec3(0u), given > vec3(0x7c00u));
    let exponents = max(bits >> vec3(10u), vec3(1u));
    let magnitudes = vec3<i32>(bits - (exponents - 1u) * 1024u) * 8;
    return Colour(select(magnitudes, -magnitudes, halves >= vec3(0x8000u)), vec3<i32>(exponents) - 28);
}

fn colour_of_floats(floats: vec3<u32>) -> Colour {
    let mantissas = ((floats >> vec3(10u)) & vec3(0x1fffu)) | vec3(0x2000u);
    return Colour(vec3<i32>(select(mantissas, vec3(0u), floats == vec3(0u))), vec3<i32>(floats >> vec3(23u)) - 140);
}

// One channel in the other primaries, as the bits of a float. The terms are aligned to the largest that counts, so a
// dim channel beside a bright one keeps its precision wherever the matrix does not mix them.
fn mixed(colour: Colour, channel: u32) -> u32 {
    let row = vec3(table[3u * channel], table[3u * channel + 1u], table[3u * channel + 2u]);
    let terms = bitcast<vec3<i32>>(row) * colour.mantissas;
    let exponents = select(colour.exponents, vec3(-100), terms == vec3(0));
    let largest = max(max(exponents.x, exponents.y), max(exponents.z, -100));
    let sum = dot(terms >> vec3<u32>(min(largest - exponents, vec3(31))), vec3(1));
    let top = firstLeadingBit(u32(abs(sum)) | 1u);
    let fraction = ((u32(abs(sum)) << (31u - top)) >> 8u) & 0x7fffffu;
    let magnitude = (u32(max(largest + i32(top) + 127 - 15, 0)) << 23u) | fraction;
    return select(magnitude | (u32(sum) & 0x80000000u), 0u, sum == 0);
}

// The curve at a position whose low `bits` say how far it is from one entry to the next.
fn interpolated(position: u32, bits: u32) -> u32 {
    let at = CURVE_START + (position >> bits);
    let part = position - ((position >> bits) << bits);
    return table[at] + (((table[at + 1u] - table[at]) * part + (1u << (bits - 1u))) >> bits);
}

// PQ has no negative light, and none above 10,000 cd/m².
fn signal_of(light: u32) -> u32 {
    let darkest = i32(127u - DARKEST) << 23u;
    let position = u32(max(i32(light), darkest) - darkest) >> 8u;
    let signal = interpolated(min(position, ((OCTAVES * ENTRIES_IN_OCTAVE) << 10u) - 1u), 10u);
    return select(min(signal, 0xffffu), 0u, i32(light) <= darkest);
}

fn light_of(signal: u32) -> u32 {
    return select(interpolated(signal, firstTrailingBit(SIGNAL_STRIDE)), 0u, signal == 0u);
}

// The nearest half that is finite.
fn half_of(float: u32) -> u32 {
    let exponent = (float >> 23u) & 0xffu;
    let mantissa = (float & 0x7fffffu) | 0x800000u;
    let shift = min(13u + 113u - min(exponent, 113u), 31u);
    let bits = ((mantissa + (1u << (shift - 1u))) >> shift) + 1024u * (max(exponent, 113u) - 113u);
    return min(bits, 0x7bffu) | ((float >> 16u) & 0x8000u);
}

// Alpha stays linear, from 0 to 1.
fn alpha_of_half(half: u32) -> u32 {
    let alpha = colour_of_halves(vec3(half));
    let shift = u32(clamp(-alpha.exponents.x, 13, 31));
    let scaled = (u32(max(alpha.mantissas.x, 0)) * 0xffffu + (1u << (shift - 1u))) >> shift;
    return min(scaled, 0xffffu);
}

// The integer is exact as a float, and taking 16 from the exponent divides it by 2^16.
fn half_of_alpha(alpha: u32) -> u32 {
    return select(half_of(bitcast<u32>(f32(alpha + (alpha >> 15u))) - (16u << 23u)), 0u, alpha == 0u);
}

fn main(group: u32) {
    let at = 2u * (group * WORKGROUP + thread);
    if at >= 2u * params.count {
        return;
    }
    var texel = (vec2(texels[at], texels[at + 1u]).xxyy >> vec4(0u, 16u, 0u, 16u)) & vec4(0xffffu);
    if params.makes_light != 0u {
        let light = colour_of_floats(vec3(light_of(texel.x), light_of(texel.y), light_of(texel.z)));
        texel = vec4(
            half_of(mixed(light, 0u)), half_of(mixed(light, 1u)), half_of(mixed(light, 2u)), half_of_alpha(texel.w),
        );
    } else {
        let light = colour_of_halves(texel.xyz);
        texel = vec4(
            signal_of(mixed(light, 0u)), signal_of(mixed(light, 1u)), signal_of(mixed(light, 2u)),
            alpha_of_half(texel.w),
        );
    }
    texels[at] = texel.x | (texel.y << 16u);
    texels[at + 1u] = texel.z | (texel.w << 16u);
}
