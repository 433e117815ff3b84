//! The coding step on vectors of states, both ways. `step.wesl` is its twin.

use fearless_simd::prelude::*;

use super::{LANES, LOWEST_STATE, MOST_VECTORS, PRECISION, SLOTS};

/// A state whose bits from here up reach a frequency must give up a word before coding it.
const LIMIT_SHIFT: u32 = 31 - PRECISION;

/// A symbol's range of slots in one word. One that has all slots leaves a state as it is.
pub const fn range(start: u32, frequency: u32) -> u32 {
    frequency << LIMIT_SHIFT | start
}

/// Codes a symbol in every lane. `words` needs room for [`LANES`] more than are `used`.
#[inline(always)]
pub fn push_all<S: Simd>(
    simd: S,
    states: &mut [S::u32s; MOST_VECTORS],
    ranges: &[u32; LANES],
    words: &mut [u32],
    used: &mut usize,
) {
    for (state, ranges) in states.iter_mut().zip(ranges.chunks_exact(S::u32s::LEN)) {
        let range = S::u32s::from_slice(simd, ranges);
        let frequency = (range >> LIMIT_SHIFT).bitcast::<S::i32s>();
        let full = (*state >> LIMIT_SHIFT).bitcast::<S::i32s>().simd_ge(frequency);
        state.compress(full).store_slice(&mut words[*used..][..S::u32s::LEN]);
        *used += full.to_bitmask().count_ones() as usize;
        let kept = full.select(*state >> 16, *state).bitcast();
        *state = push(simd, kept, frequency) + (range & (SLOTS as u32 - 1));
    }
}

/// Puts the low `bits` bits of `raw`, at most 15, into each state as they are.
#[inline(always)]
pub(crate) fn push_raw<S: Simd>(
    simd: S,
    state: S::u32s,
    raw: S::u32s,
    bits: S::u32s,
    words: &mut [u32],
    used: &mut usize,
) -> S::u32s {
    let full = (state >> (S::u32s::splat(simd, 31) - bits)).bitcast::<S::i32s>().simd_gt(0);
    state.compress(full).store_slice(&mut words[*used..][..S::u32s::LEN]);
    *used += full.to_bitmask().count_ones() as usize;
    (full.select(state >> 16, state) << bits) + (raw - (raw >> bits << bits))
}

/// Vectors divide only floats. The quotient is below 2^19, so one that is scaled down a little is
/// either right or one short.
#[inline(always)]
fn push<S: Simd>(simd: S, state: S::i32s, frequency: S::i32s) -> S::u32s {
    let scale = S::f32s::splat(simd, 1.0 - 1.0 / (1 << 20) as f32) / S::f32s::float_from(frequency);
    let quotient = S::i32s::truncate_from(S::f32s::float_from(state) * scale);
    let rest = state - quotient * frequency;
    let rest = rest.simd_ge(frequency).select(rest - frequency + SLOTS as i32, rest);
    ((quotient << PRECISION) + rest).bitcast()
}

/// The states without the symbols that own their slots.
#[inline(always)]
pub fn pop<S: Simd>(state: S::u32s, range: S::u32s) -> S::u32s {
    let slots = SLOTS as u32 - 1;
    (range >> LIMIT_SHIFT) * (state >> PRECISION) + (state & slots) - (range & slots)
}

/// Gives each low state a word from before `end`. A whole vector is read from where `end` then is.
#[inline(always)]
pub fn refill<S: Simd>(simd: S, state: S::u32s, words: &[u32], end: &mut usize) -> S::u32s {
    let low = state.bitcast::<S::i32s>().simd_lt(LOWEST_STATE as i32);
    *end -= low.to_bitmask().count_ones() as usize;
    let next = S::u32s::from_slice(simd, &words[*end..][..S::u32s::LEN]);
    low.select(state << 16 | next.expand(low), state)
}
