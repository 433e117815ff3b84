// Floats of 16 bits, which lie two to a word with the earlier one in the low half. Kernels compute with them as f32.
//
// WGSL's own `f16` needs a feature. `pack2x16float` may round either way, and may lose subnormals and the payloads of
// NaNs. So these conversions work on the bits, and narrowing what was widened gives the same bits back.

import package::elements::order::{INFINITE, SIGN};

// Whether the kernel's elements are 16-bit floats.
const HALVES: bool = constants::HALVES;
// Whether they are bf16, which is the top half of an f32. Otherwise they are f16.
const BF16: bool = constants::BF16;

// An f16 has 13 bits less of fraction than an f32, and its exponent's bias is 112 less.
const DROPPED_BITS = 13u;
const BIAS_DIFFERENCE = 112u << 23u;
const F16_INFINITE = 0x7c00u;
const F16_SMALLEST_NORMAL = 0x0400u;
// A subnormal f16 counts units of 2^-24.
const SUBNORMALS_IN_ONE = 16777216.0;

// A binding's element number `at`, taken from the word that holds it.
fn half_in(word: u32, at: u32) -> u32 {
    return (word >> (at % 2u * 16u)) & 0xffffu;
}

// The bits of the f32 that has the same value.
fn widen(bits: u32) -> u32 {
    if BF16 {
        return bits << 16u;
    }
    let magnitude = bits & 0x7fffu;
    let normal = (magnitude << DROPPED_BITS) + BIAS_DIFFERENCE;
    let subnormal = bitcast<u32>(f32(magnitude) * (1.0 / SUBNORMALS_IN_ONE));
    let finite = select(normal, subnormal, magnitude < F16_SMALLEST_NORMAL);
    return ((bits << 16u) & SIGN) | select(finite, normal | INFINITE, magnitude >= F16_INFINITE);
}

// An element as kernels compute with it, whether or not it is a 16-bit float.
@if(HALVES)
fn as_word(element: u32) -> u32 {
    return widen(element);
}

@if(!HALVES)
fn as_word(element: u32) -> u32 {
    return element;
}

// Drops so many low bits, rounding to the nearest and ties to even. A carry out of the fraction raises the exponent.
fn round_off(magnitude: u32, dropped: u32) -> u32 {
    return (magnitude + (1u << (dropped - 1u)) - 1u + ((magnitude >> dropped) & 1u)) >> dropped;
}

fn narrow_magnitude(magnitude: u32) -> u32 {
    // A NaN keeps the top of its payload. If that is all zeros it would be an infinity, so it becomes a quiet NaN.
    if magnitude > INFINITE {
        let payload = (magnitude - INFINITE) >> select(DROPPED_BITS, 16u, BF16);
        let quiet = select(0x200u, 0x40u, BF16);
        return select(F16_INFINITE, INFINITE >> 16u, BF16) | select(payload, quiet, payload == 0u);
    }
    if BF16 {
        return round_off(magnitude, 16u);
    }
    if magnitude < (F16_SMALLEST_NORMAL << DROPPED_BITS) + BIAS_DIFFERENCE {
        return u32(round(bitcast<f32>(magnitude) * SUBNORMALS_IN_ONE));
    }
    return min(round_off(magnitude - BIAS_DIFFERENCE, DROPPED_BITS), F16_INFINITE);
}

// The bits of the 16-bit float that is nearest to the f32 with these bits.
fn narrow(word: u32) -> u32 {
    return ((word & SIGN) >> 16u) | narrow_magnitude(word & ~SIGN);
}
