//! A value is a token, which rANS codes, and raw bits: its sign, then its place within the token's range.

use fearless_simd::prelude::*;
use upsweep::compress::ans::LANES;

use super::lanes::{Lanes, entries, shifted_down, shifted_up};
use crate::bits::{BitString, peek};
use crate::model::RAW_BITS;

/// Each token's least magnitude. Magnitudes to 3 are their own token. Then there are two for each doubling
/// up to 16, one for each up to 2,048, and one for the rest.
const BASES: [u16; 16] = [0, 1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256, 512, 1024, 2048];

/// For each value of the four bits of a magnitude from `shift` up, the least token that it can have.
const fn tokens_by_digit(shift: u32) -> [u8; 16] {
    let (mut tokens, mut digit, mut token) = ([0; 16], 0, 0);
    while digit < 16 {
        while token < 15 && BASES[token + 1] <= (digit as u16) << shift {
            token += 1;
        }
        tokens[digit] = token as u8;
        digit += 1;
    }
    tokens
}

#[inline(always)]
pub(super) fn token_of<S: Simd>(simd: S, value: S::i16s) -> S::i16s {
    let (magnitude, mut token) = (value.unsigned_abs(), S::i16s::splat(simd, 0));
    for (shift, tokens) in
        const { [(0, tokens_by_digit(0)), (4, tokens_by_digit(4)), (8, tokens_by_digit(8))] }
    {
        token = token.max(entries(simd, tokens, (magnitude >> shift).min(15).bitcast()));
    }
    token
}

#[inline(always)]
pub(super) fn bits_of<S: Simd>(simd: S, token: S::i16s) -> S::i16s {
    entries(simd, RAW_BITS, token)
}

#[inline(always)]
fn base_of<S: Simd>(simd: S, token: S::i16s) -> S::u16s {
    let (low, high) = (BASES.map(|base| base as u8), BASES.map(|base| (base >> 8) as u8));
    (entries(simd, low, token) | entries(simd, high, token) << 8).bitcast()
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
    pub fn put<S: Simd>(&mut self, simd: S, lane: usize, value: S::i16s, token: S::i16s) {
        let sign = value.bitcast::<S::u16s>() >> 15;
        let bits = (value.unsigned_abs() - base_of(simd, token)) << 1 | sign;
        let count = self.counts.get(simd, lane);
        let pending =
            self.pending.get(simd, lane) | shifted_up::<S>(bits, count).bitcast::<S::i16s>();
        let total = count + bits_of(simd, token);
        let is_full = total.simd_gt(15);
        self.pending.set::<S>(lane, pending);
        self.counts.set::<S>(lane, total & 15);
        if is_full.any_true() {
            for full in lanes_of(is_full.to_bitmask(), lane) {
                self.halves[full].push(self.pending.0[full] as u16);
            }
            let rest = shifted_down::<S>(bits, -count + 16).bitcast();
            self.pending.set::<S>(lane, is_full.select(rest, pending));
        }
    }

    /// Empties the lanes into `string`, one after another.
    pub fn drain(&mut self, string: &mut BitString) {
        for (lane, halves) in self.halves.iter_mut().enumerate() {
            halves.drain(..).for_each(|half| string.push(half.into(), 16));
            string.push((self.pending.0[lane] as u16).into(), self.counts.0[lane] as u32);
        }
        (self.pending, self.counts) = (Lanes::ZERO, Lanes::ZERO);
    }
}

/// Each lane's place in a string of raw bits, with the next of them in vectors.
pub(super) struct Readers<'a> {
    string: &'a [u16],
    /// Of the bits that are `ready`.
    ends: [usize; LANES],
    ready: Lanes,
    counts: Lanes,
}

impl<'a> Readers<'a> {
    /// `lengths` has each lane's number of bits.
    pub fn new(string: &'a [u16], lengths: &[usize; LANES]) -> Self {
        let mut end = 0;
        let ends = lengths.map(|length| {
            end += length;
            end - length
        });
        Self { string, ends, ready: Lanes::ZERO, counts: Lanes::ZERO }
    }

    /// The values of these tokens.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, lane: usize, token: S::i16s) -> S::i16s {
        let (needed, mut count) = (bits_of(simd, token), self.counts.get(simd, lane));
        // One lane's need tops up all that are low, so that this is seldom done.
        if count.simd_lt(needed).any_true() {
            let is_low = count.simd_lt(needed.max(6));
            for low in lanes_of(is_low.to_bitmask(), lane) {
                let next = self.ends[low] - self.counts.0[low] as usize;
                (self.ready.0[low], self.ends[low]) = (peek(self.string, next) as i16, next + 16);
            }
            count = is_low.select(S::i16s::splat(simd, 16), count);
        }
        let ready = self.ready.get(simd, lane).bitcast();
        let rest = shifted_down::<S>(ready, needed);
        self.ready.set::<S>(lane, rest.bitcast());
        self.counts.set::<S>(lane, count - needed);
        let bits = ready - shifted_up::<S>(rest, needed);
        let (magnitude, sign) =
            (base_of(simd, token) + (bits >> 1), bits.bitcast::<S::i16s>() << 15 >> 15);
        (magnitude.bitcast::<S::i16s>() ^ sign) - sign
    }
}
