//! Chooses a cell's transforms, and quantises them into blocks. `analyse.wesl` is its twin.

use fearless_simd::prelude::*;

use super::Tiles;
use super::lanes::{half, halves};
use super::transform::{Square, frequency_places};
use crate::geometry::{BLOCK_LEN, Cell, block_place, in_blocks};
use crate::quantiser::{
    COST_OF_ANY, COST_OF_DOUBLING, COST_OF_SPLIT, LOW_ROUNDING, MEAN_ROUNDING, PLAIN_ROUNDING,
    Quantiser, Step,
};

/// A cell as it is chosen so far. What holds for a square is kept at its corner.
struct Choice<S: Simd> {
    coefficients: Square<S>,
    /// At every place, log2 of the side of its transform.
    logs: Square<S>,
    costs: Square<S>,
}

/// Turns a cell's samples into levels.
#[inline(always)]
pub(super) fn analyse<S: Simd>(simd: S, cell: &Cell, quantiser: &Quantiser, tiles: &mut Tiles) {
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
        for log in 2..=cell.side_log {
            for corner in samples.corners(1 << log) {
                if log > 2 {
                    for (at, mixed) in choice.coefficients.haar(corner, 1 << log) {
                        choice.coefficients.values[at] = mixed;
                    }
                }
                samples.transform::<false>(simd, corner, log, &mut trial);
                choice.weigh(simd, &trial, corner, log, quantiser.usual);
            }
        }
        choice.find_roundings(simd, quantiser.usual, &mut samples, &mut trial);
        for block in 0..cell.blocks() {
            let (first, [column, row]) = (cell.start + block * BLOCK_LEN, block_place(block));
            let own_log = choice.logs.values[8 * (row * side + column)];
            tiles.sizes[first / BLOCK_LEN].set_half(simd, lane, which, own_log);
            let [mut coefficients, mut roundings] = [[S::i32s::splat(simd, 0); BLOCK_LEN]; 2];
            for log in 2..=cell.side_log {
                let is_own = own_log.simd_eq(log as i32);
                if is_own.all_false() {
                    continue;
                }
                for (place, at) in
                    frequency_places(log, [column, row], side).into_iter().enumerate()
                {
                    coefficients[place] =
                        is_own.select(choice.coefficients.values[at], coefficients[place]);
                    roundings[place] = is_own.select(samples.values[at], roundings[place]);
                }
            }
            roundings[0] =
                S::i32s::splat(simd, if block == 0 { MEAN_ROUNDING } else { LOW_ROUNDING });
            for (place, value) in tiles.values[first..][..BLOCK_LEN].iter_mut().enumerate() {
                let step = if place == 0 { quantiser.low } else { quantiser.usual };
                value.set_half(
                    simd,
                    lane,
                    which,
                    level::<S>(coefficients[place], step, roundings[place]),
                );
            }
        }
    }
}

#[inline(always)]
pub(super) fn level<S: Simd>(coefficient: S::i32s, step: Step, rounding: S::i32s) -> S::i32s {
    let sign = coefficient >> 31;
    ((measure::<S>(coefficient, step) + rounding) >> 6 ^ sign) - sign
}

/// A magnitude in 64ths of a step.
#[inline(always)]
fn measure<S: Simd>(coefficient: S::i32s, step: Step) -> S::i32s {
    ((coefficient.abs().bitcast::<S::u32s>() * step.inverse) >> step.shift).bitcast()
}

/// Its squared error, and a guess at its bits.
#[inline(always)]
fn cost<S: Simd>(simd: S, coefficient: S::i32s, step: Step) -> S::i32s {
    let measured = measure::<S>(coefficient, step);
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
    fn weigh(&mut self, simd: S, trial: &Square<S>, corner: usize, log: u32, step: Step) {
        let (len, side) = (1 << log, trial.side);
        let mut whole = -cost(simd, trial.values[corner], step);
        for y in 0..len {
            for &coefficient in &trial.values[corner + y * side..][..len] {
                whole += cost(simd, coefficient, step);
            }
        }
        let mut split = whole;
        if log > 2 {
            split = self.costs.values[corner] + COST_OF_SPLIT;
            for at in [1, side, side + 1].map(|quarter| corner + quarter * len / 2) {
                split += self.costs.values[at] + cost(simd, self.coefficients.values[at], step);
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

    /// A level costs more bits among zeros, so it is rounded down harder there.
    #[inline(always)]
    fn find_roundings(&self, simd: S, step: Step, roundings: &mut Square<S>, sums: &mut Square<S>) {
        let (side, zero) = (roundings.side, S::i32s::splat(simd, 0));
        for (level, &coefficient) in roundings.values.iter_mut().zip(&self.coefficients.values) {
            *level = ((measure::<S>(coefficient, step) + PLAIN_ROUNDING) >> 6).min(3);
        }
        for at in 0..side * side {
            sums.values[at] = self.sum_of_three(zero, roundings, at, at % side, 1);
        }
        for at in 0..side * side {
            let around = self.sum_of_three(zero, sums, at, at / side, side) - roundings.values[at];
            let rounding = (around * 6 + 13).min(around * 2 + 18).min(28);
            let is_large = measure::<S>(self.coefficients.values[at], step).simd_ge(64);
            roundings.values[at] = is_large.select(rounding.max(24), rounding);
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
