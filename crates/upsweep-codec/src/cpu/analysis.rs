//! Chooses a cell's transforms, and quantises them into blocks. `analyse.wgsl` is its twin.

use fearless_simd::prelude::*;

use super::transform::{Square, frequency_place};
use super::{Tiles, vectors};
use crate::geometry::{BLOCK_LEN, Cell, block_place};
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

/// Turns a cell's samples into blocks of quantised coefficients.
#[inline(always)]
pub(super) fn analyse<S: Simd>(
    simd: S,
    cell: &Cell,
    has_sizes: bool,
    quantiser: &Quantiser,
    tiles: &mut Tiles,
) {
    let (side, logs) = (1 << cell.side_log, if has_sizes { 2..=cell.side_log } else { 3..=3 });
    let chooser = if has_sizes { side } else { 0 };
    let (mut samples, mut trial) = (Square::new(simd, side), Square::new(simd, chooser));
    let mut choice = Choice {
        coefficients: Square::new(simd, side),
        logs: Square::new(simd, chooser),
        costs: Square::new(simd, chooser),
    };
    for lane in vectors::<S>().take_while(|&lane| lane < tiles.count) {
        for (sample, value) in samples.values.iter_mut().zip(&tiles.values[cell.samples()]) {
            *sample = value.get(simd, lane);
        }
        for log in *logs.start()..=cell.side_log {
            for corner in samples.corners(1 << log) {
                if log > *logs.start() {
                    for (at, mixed) in choice.coefficients.haar(corner, 1 << log) {
                        choice.coefficients.values[at] = mixed;
                    }
                }
                if logs.contains(&log) {
                    let target = if has_sizes { &mut trial } else { &mut choice.coefficients };
                    samples.transform::<false>(simd, corner, log, target);
                }
                if has_sizes {
                    choice.weigh(simd, &trial, corner, log, quantiser.usual);
                }
            }
        }
        if has_sizes {
            choice.find_roundings(simd, quantiser.usual, &mut samples, &mut trial);
        }
        for block in 0..cell.blocks() {
            let (first, [column, row]) = (cell.start + block * BLOCK_LEN, block_place(block));
            let own_log = if has_sizes {
                choice.logs.values[8 * (row * side + column)]
            } else {
                S::i32s::splat(simd, 3)
            };
            tiles.sizes[first / BLOCK_LEN].set::<S>(lane, own_log);
            for (place, value) in tiles.values[first..][..BLOCK_LEN].iter_mut().enumerate() {
                let at = |log| {
                    frequency_place(log, row, place / 8) * side
                        + frequency_place(log, column, place % 8)
                };
                let (mut coefficient, mut rounding) =
                    (choice.coefficients.values[at(3)], S::i32s::splat(simd, PLAIN_ROUNDING));
                for log in 2..if has_sizes { cell.side_log + 1 } else { 0 } {
                    let is_own = own_log.simd_eq(log as i32);
                    coefficient = is_own.select(choice.coefficients.values[at(log)], coefficient);
                    rounding = is_own.select(samples.values[at(log)], rounding);
                }
                let level = match (block, place) {
                    (0, 0) => (measure::<S>(coefficient, quantiser.low) + MEAN_ROUNDING) >> 6,
                    (_, 0) => (measure::<S>(coefficient, quantiser.low) + LOW_ROUNDING) >> 6,
                    _ => (measure::<S>(coefficient, quantiser.usual) + rounding) >> 6,
                };
                value.set::<S>(lane, coefficient.simd_lt(0).select(-level, level));
            }
        }
    }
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
