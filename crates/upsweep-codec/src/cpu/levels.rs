//! Between coefficients and levels, in vectors. Each lane's tile has its own adaptation.

use fearless_simd::prelude::*;

use super::lanes::Lanes;
use crate::geometry::BLOCK_LEN;
use crate::quantiser::{GAINS, LOW_ROUNDING, MEAN_ROUNDING, Quantiser, inverse_gain};

/// The entry for the adaptation of every other lane from `first` on, which is one [`super::lanes::half`] of a vector.
#[inline(always)]
fn by_adaptation<S: Simd>(
    simd: S,
    entries: [u32; 4],
    adaptations: &Lanes,
    first: usize,
) -> S::u32s {
    S::u32s::from_fn(simd, |at| entries[adaptations.0[first + 2 * at] as usize % 4])
}

/// What a level times its step is multiplied by, in one half of the vector that starts at `lane`.
#[inline(always)]
pub(super) fn gains<S: Simd>(
    simd: S,
    quantiser: &Quantiser,
    adaptations: &Lanes,
    lane: usize,
    which: usize,
) -> S::i32s {
    by_adaptation(simd, quantiser.gains.map(u32::from), adaptations, lane + which).bitcast()
}

/// Division by the step of each place, with the tiles' gains.
pub(super) struct Divisors<'a, S: Simd> {
    quantiser: &'a Quantiser,
    inverses: [S::u32s; BLOCK_LEN],
}

impl<'a, S: Simd> Divisors<'a, S> {
    /// For one half of the vector that starts at `lane`.
    #[inline(always)]
    pub fn new(
        simd: S,
        quantiser: &'a Quantiser,
        adaptations: &Lanes,
        lane: usize,
        which: usize,
    ) -> Self {
        let of_gains = quantiser.gains.map(inverse_gain);
        let mut inverses = [by_adaptation(simd, of_gains, adaptations, lane + which); BLOCK_LEN];
        for (inverse, step) in inverses.iter_mut().zip(&quantiser.places) {
            *inverse = (*inverse * step.inverse + (1 << 12)) >> 13;
        }
        Self { quantiser, inverses }
    }

    /// A magnitude in 64ths of the step of `place`.
    #[inline(always)]
    pub fn measure(&self, coefficient: S::i32s, place: usize) -> S::i32s {
        self.measure_finely(coefficient, place, 0)
    }

    /// The same with `more_bits` after the point.
    #[inline(always)]
    pub fn measure_finely(&self, coefficient: S::i32s, place: usize, more_bits: u32) -> S::i32s {
        let product = coefficient.abs().bitcast::<S::u32s>() * self.inverses[place % BLOCK_LEN];
        (product >> (self.quantiser.places[place % BLOCK_LEN].shift - more_bits)).bitcast()
    }
}

/// `magnitude` with the sign of `coefficient`.
#[inline(always)]
pub(super) fn signed<S: Simd>(magnitude: S::i32s, coefficient: S::i32s) -> S::i32s {
    let sign = coefficient >> 31;
    (magnitude ^ sign) - sign
}

/// The level at the first place of a cell's block.
#[inline(always)]
pub(super) fn low_level<S: Simd>(
    coefficient: S::i32s,
    quantiser: &Quantiser,
    block: usize,
) -> S::i32s {
    let (step, rounding) = (quantiser.low, if block == 0 { MEAN_ROUNDING } else { LOW_ROUNDING });
    let measured = (coefficient.abs().bitcast::<S::u32s>() * step.inverse) >> step.shift;
    signed::<S>((measured.bitcast::<S::i32s>() + rounding) >> 6, coefficient)
}

/// Undoes [`low_level`].
#[inline(always)]
pub(super) fn low_coefficient<S: Simd>(level: S::i32s, quantiser: &Quantiser) -> S::i32s {
    level * (quantiser.low.size * i32::from(GAINS[0][0]))
}
