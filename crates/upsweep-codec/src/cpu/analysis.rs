//! Chooses a cell's transforms, and quantises them into blocks. `analyse.wesl` is its twin.

use fearless_simd::prelude::*;

use super::Tiles;
use super::lanes::{half, halves};
use super::levels::{Divisors, low_level, signed};
use super::transform::{Square, frequency_places};
use crate::geometry::{BLOCK_LEN, Cell, block_place, in_blocks};
use crate::quantiser::{
    COST_OF_ANY, COST_OF_DOUBLING, COST_OF_SPLIT, PLAIN_ROUNDING, Quantiser, place_of_frequency,
};

/// A cell as it is chosen so far. What holds for a square is kept at its corner.
struct Choice<S: Simd> {
    coefficients: Square<S>,
    /// At every place, log2 of the side of its transform.
    logs: Square<S>,
    costs: Square<S>,
}

/// Turns a cell's samples into levels, by the transforms that suit `chooser`.
#[inline(always)]
pub(super) fn analyse<S: Simd>(
    simd: S,
    cell: &Cell,
    [chooser, quantiser]: [&Quantiser; 2],
    tiles: &mut Tiles,
) {
    let side = 1 << cell.side_log;
    let (mut samples, mut trial) = (Square::new(simd, side), Square::new(simd, side));
    let mut choice = Choice {
        coefficients: Square::new(simd, side),
        logs: Square::new(simd, side),
        costs: Square::new(simd, side),
    };
    for (lane, which) in halves::<S>(tiles.count) {
        for (number, samples) in samples.values.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let first =
                cell.start + in_blocks((8 * number) & (side - 1), (8 * number) >> cell.side_log);
            for (sample, value) in samples.iter_mut().zip(&tiles.values[first..][..8]) {
                *sample = half::<S>(value.get(simd, lane), which);
            }
        }
        let divisors = Divisors::new(simd, chooser, &tiles.adaptations, lane, which);
        for log in 2..=cell.side_log {
            for corner in samples.corners(1 << log) {
                if log > 2 {
                    for (at, mixed) in choice.coefficients.haar(corner, 1 << log) {
                        choice.coefficients.values[at] = mixed;
                    }
                }
                samples.transform::<false>(simd, corner, log, &mut trial);
                choice.weigh(simd, &trial, corner, log, &divisors);
            }
        }
        let divisors = Divisors::new(simd, quantiser, &tiles.adaptations, lane, which);
        choice.quantise(simd, &divisors, &mut samples, &mut trial);
        for block in 0..cell.blocks() {
            let (first, [column, row]) = (cell.start + block * BLOCK_LEN, block_place(block));
            let own_log = choice.logs.values[8 * (row * side + column)];
            tiles.sizes[first / BLOCK_LEN].set_half(simd, lane, which, own_log);
            let (mut low, mut levels) = (own_log, [own_log; BLOCK_LEN]);
            for log in 2..=cell.side_log {
                let is_own = own_log.simd_eq(log as i32);
                if is_own.all_false() {
                    continue;
                }
                let places = frequency_places(log, [column, row], side);
                low = is_own.select(choice.coefficients.values[places[0]], low);
                for (level, at) in levels.iter_mut().zip(places) {
                    *level = is_own.select(samples.values[at], *level);
                }
            }
            levels[0] = low_level::<S>(low, quantiser, block);
            for (value, level) in tiles.values[first..].iter_mut().zip(levels) {
                value.set_half(simd, lane, which, level);
            }
        }
    }
}

/// The squared error of a magnitude in 64ths of a step, and a guess at its bits.
#[inline(always)]
fn cost<S: Simd>(simd: S, measured: S::i32s) -> S::i32s {
    let level = (measured + PLAIN_ROUNDING) >> 6;
    let error = measured - (level << 6);
    let log = (S::f32s::float_from(level).bitcast::<S::i32s>() >> 15) - 127 * 256;
    error * error
        + level
            .simd_gt(0)
            .select(((log * COST_OF_DOUBLING) >> 8) + COST_OF_ANY, S::i32s::splat(simd, 0))
}

impl<S: Simd> Choice<S> {
    /// Takes the transform in `trial` wherever it costs no more than the four that it would replace.
    #[inline(always)]
    fn weigh(
        &mut self,
        simd: S,
        trial: &Square<S>,
        corner: usize,
        log: u32,
        divisors: &Divisors<S>,
    ) {
        let (len, side) = (1 << log, trial.side);
        let mut whole = -cost(simd, divisors.measure(trial.values[corner], 0));
        for y in 0..len {
            for (x, &coefficient) in trial.values[corner + y * side..][..len].iter().enumerate() {
                whole += cost(simd, divisors.measure(coefficient, place_of_frequency(log, x, y)));
            }
        }
        let mut split = whole;
        if log > 2 {
            split = self.costs.values[corner] + COST_OF_SPLIT;
            for at in [1, side, side + 1].map(|quarter| corner + quarter * len / 2) {
                split += self.costs.values[at]
                    + cost(simd, divisors.measure(self.coefficients.values[at], 0));
            }
        }
        let (wins, log) = (whole.simd_le(split), S::i32s::splat(simd, log as i32));
        self.costs.values[corner] = whole.min(split);
        for y in 0..len {
            for at in corner + y * side..corner + y * side + len {
                self.coefficients.values[at] =
                    wins.select(trial.values[at], self.coefficients.values[at]);
                self.logs.values[at] = wins.select(log, self.logs.values[at]);
            }
        }
    }

    /// Leaves in `measured` each magnitude in 64ths of the step that it has in its own transform.
    #[inline(always)]
    fn measure(&self, divisors: &Divisors<S>, measured: &mut Square<S>) {
        let side = measured.side;
        for corner in measured.corners(8) {
            for log in 2..=side.ilog2() {
                let is_own = self.logs.values[corner].simd_eq(log as i32);
                if is_own.all_false() {
                    continue;
                }
                let (left, top, mask) = (corner & (side - 1), corner / side, (1 << log) - 1);
                for y in top..top + 8 {
                    for x in left..left + 8 {
                        let (at, place) =
                            (y * side + x, place_of_frequency(log, x & mask, y & mask));
                        let own = divisors.measure(self.coefficients.values[at], place);
                        measured.values[at] = is_own.select(own, measured.values[at]);
                    }
                }
            }
        }
    }

    /// A level costs more bits among zeros, so it is rounded down harder there.
    #[inline(always)]
    fn quantise(
        &mut self,
        simd: S,
        divisors: &Divisors<S>,
        levels: &mut Square<S>,
        sums: &mut Square<S>,
    ) {
        let (side, zero) = (levels.side, S::i32s::splat(simd, 0));
        self.measure(divisors, levels);
        // The costs have served, so their memory takes the levels that plain rounding gives.
        for (plain, &measured) in self.costs.values.iter_mut().zip(&levels.values) {
            *plain = ((measured + PLAIN_ROUNDING) >> 6).min(3);
        }
        let plain = &self.costs;
        for at in 0..side * side {
            sums.values[at] = self.sum_of_three(zero, plain, at, at % side, 1);
        }
        for at in 0..side * side {
            let around = self.sum_of_three(zero, sums, at, at / side, side) - plain.values[at];
            let (measured, rounding) =
                (levels.values[at], (around * 6 + 13).min(around * 2 + 18).min(28));
            let rounding = measured.simd_ge(64).select(rounding.max(24), rounding);
            levels.values[at] =
                signed::<S>((measured + rounding) >> 6, self.coefficients.values[at]);
        }
    }

    /// Of a value and those `step` to either side of it that are in the same transform.
    #[inline(always)]
    fn sum_of_three(
        &self,
        zero: S::i32s,
        square: &Square<S>,
        at: usize,
        along: usize,
        step: usize,
    ) -> S::i32s {
        let mut sum = square.values[at];
        for (edge, other) in [(along, at.wrapping_sub(step)), (along + 1, at + step)] {
            if edge % square.side != 0 {
                sum += self.logs.values[at]
                    .simd_gt(edge.trailing_zeros() as i32)
                    .select(square.values[other], zero);
            }
        }
        sum
    }
}
