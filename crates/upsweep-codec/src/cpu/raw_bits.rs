//! A value is a token, which rANS codes, and raw bits: its sign, then its place within the token's range.

use fearless_simd::prelude::*;
use upsweep::parts::LANES;

use super::{Lanes, wrapped};

/// Magnitudes to 3 are their own token. Then there are two for each doubling up to 16, one for each up to
/// 2,048, and one for the rest. A float's bits hold that logarithm.
#[inline(always)]
pub(super) fn token_of<S: Simd>(magnitude: S::i32s) -> S::i32s {
    let bits = S::f32s::float_from(magnitude).bitcast::<S::i32s>();
    ((bits >> 22) - 254).min((bits >> 23) - 123).min(15).max(magnitude.min(1))
}

/// How many raw bits a token has.
#[inline(always)]
pub(super) fn bits_of<S: Simd>(token: S::i32s) -> S::i32s {
    let large = token.simd_eq(15).select(token + 1, token - 3);
    token.simd_lt(8).select((token >> 1).max(token.min(1)), large)
}

/// The least magnitude of a token.
#[inline(always)]
fn base_of<S: Simd>(token: S::i32s) -> S::i32s {
    let float = token.simd_lt(8).select((token + 254) << 22, (token + 123) << 23);
    token.simd_lt(2).select(token, S::i32s::truncate_from(float.bitcast::<S::f32s>()))
}

/// The lanes that a mask has, from the first lane of its vector.
#[inline(always)]
fn lanes_of(mut mask: u64, first: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| (first + mask.trailing_zeros() as usize) % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A string of bits, the first in the lowest place of the first half.
#[derive(Default)]
pub(super) struct BitString {
    pub halves: Vec<u16>,
    /// The bits of the last half that are free.
    free: u32,
}

impl BitString {
    pub fn clear(&mut self) {
        self.halves.clear();
        self.free = 0;
    }

    /// `count` is at most 16.
    pub fn push(&mut self, bits: u32, count: u32) {
        if let Some(last) = self.halves.last_mut() {
            *last |= (bits << 16 >> self.free) as u16;
        }
        if count > self.free {
            self.halves.push((bits >> self.free) as u16);
            self.free += 16;
        }
        self.free -= count;
    }
}

/// 16 bits of a string from `bit` on, with zeros past its end.
#[inline(always)]
pub(super) fn peek(halves: &[u16], bit: usize) -> u32 {
    let half = |at| halves.get(at).copied().map_or(0, u32::from);
    (half(bit / 16) | half(bit / 16 + 1) << 16) >> (bit % 16) & 0xffff
}

/// Each lane's raw bits, gathered in vectors and let out a half at a time.
pub(super) struct Writers {
    pending: Lanes,
    counts: Lanes,
    halves: [Vec<u16>; LANES],
}

impl Writers {
    pub fn new() -> Self {
        Self { pending: Lanes::ZERO, counts: Lanes::ZERO, halves: Default::default() }
    }

    #[inline(always)]
    pub fn put<S: Simd>(&mut self, simd: S, lane: usize, value: S::i32s, token: S::i32s) {
        let bits = (value.abs() - base_of::<S>(token)) << 1 | value >> 31 & 1;
        let count = self.counts.get(simd, lane);
        let (pending, count) =
            (self.pending.get(simd, lane) | bits << count, count + bits_of::<S>(token));
        let is_full = count.simd_ge(16);
        self.pending.set::<S>(lane, pending);
        for full in lanes_of(is_full.to_bitmask(), lane) {
            self.halves[full].push(self.pending.0[full] as u16);
        }
        self.pending.set::<S>(lane, is_full.select(pending >> 16, pending));
        self.counts.set::<S>(lane, count & 15);
    }

    /// Empties the lanes into `string`, one after another.
    pub fn drain(&mut self, string: &mut BitString) {
        for (lane, halves) in self.halves.iter_mut().enumerate() {
            halves.drain(..).for_each(|half| string.push(half.into(), 16));
            string.push(self.pending.0[lane] as u32, self.counts.0[lane] as u32);
        }
        (self.pending, self.counts) = (Lanes::ZERO, Lanes::ZERO);
    }
}

/// Each lane's place in a string of raw bits, with the next of them in vectors.
pub(super) struct Readers<'a> {
    string: &'a [u16],
    next: [usize; LANES],
    ready: Lanes,
    counts: Lanes,
}

impl<'a> Readers<'a> {
    /// `lengths` has each lane's number of bits.
    pub fn new(string: &'a [u16], lengths: &Lanes) -> Self {
        let mut end = 0;
        let next = lengths.0.map(|length| {
            end += length as usize;
            end - length as usize
        });
        Self { string, next, ready: Lanes::ZERO, counts: Lanes::ZERO }
    }

    /// The values of these tokens.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, lane: usize, token: S::i32s) -> S::i32s {
        let (needed, mut ready, mut count) =
            (bits_of::<S>(token), self.ready.get(simd, lane), self.counts.get(simd, lane));
        // One lane's need tops up all that are low, so that this is seldom done.
        if count.simd_lt(needed).any_true() {
            let (is_low, mut more) = (count.simd_lt(16), Lanes::ZERO);
            for low in lanes_of(is_low.to_bitmask(), lane) {
                more.0[low] = peek(self.string, self.next[low]) as i32;
                self.next[low] += 16;
            }
            (ready, count) =
                (ready | more.get(simd, lane) << count, is_low.select(count + 16, count));
        }
        let rest = ready >> needed;
        self.ready.set::<S>(lane, rest);
        self.counts.set::<S>(lane, count - needed);
        let bits = ready - (rest << needed);
        let magnitude = base_of::<S>(token) + (bits >> 1);
        wrapped::<S>((bits & 1).simd_eq(1).select(-magnitude, magnitude), 16)
    }
}
