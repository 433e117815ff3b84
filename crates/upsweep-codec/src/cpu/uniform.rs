//! Both ways through a cell whose transforms are all 8×8, as in the `fast` preset.
//!
//! Samples fit 16 bits, so their columns take two products in one instruction. All else needs 32.

use fearless_simd::prelude::*;

use super::Tiles;
use super::lanes::{Lanes, half, joined, vectors};
use super::levels::{Divisors, gains, low_coefficient, low_level, signed};
use super::transform::{forward, haar, inverse, rounded, shifts};
use crate::basis::basis;
use crate::geometry::{BLOCK_LEN, Cell};
use crate::quantiser::{PLAIN_ROUNDING, Quantiser};

/// For each row of a block, each [`half`] of a vector of lanes.
pub(super) type Rows<S> = [[[<S as Simd>::i32s; 8]; 2]; 8];

/// Transforms the columns of a block, in the vector that starts at `lane`.
#[inline(always)]
pub(super) fn transform_columns<S: Simd>(
    simd: S,
    block: &[Lanes; BLOCK_LEN],
    lane: usize,
    rows: &mut Rows<S>,
) {
    let [shift, _] = shifts(false, 3);
    for x in 0..8 {
        let mut folded = [[S::i16s::splat(simd, 0); 4]; 2];
        for y in 0..4 {
            let upper = block[8 * y + x].get(simd, lane);
            let lower = block[8 * (7 - y) + x].get(simd, lane);
            (folded[0][y], folded[1][y]) = (upper + lower, upper - lower);
        }
        for (k, row) in rows.iter_mut().enumerate() {
            let weights = [basis(8, k, 0), basis(8, k, 1), basis(8, k, 2), basis(8, k, 3)];
            let [low, high] = weighted(simd, folded[k % 2], weights);
            row[0][x] = rounded::<S>(low, shift);
            row[1][x] = rounded::<S>(high, shift);
        }
    }
}

/// Finishes the transform of one of the [`Rows`].
#[inline(always)]
pub(super) fn transform_row<S: Simd>(simd: S, row: [S::i32s; 8]) -> [S::i32s; 8] {
    let mut sums = forward::<S, 8>(simd, row);
    for sum in &mut sums {
        *sum = rounded::<S>(*sum, shifts(false, 3)[1]);
    }
    sums
}

/// Turns a cell's samples into levels.
#[inline(always)]
pub(super) fn analyse<S: Simd>(simd: S, cell: &Cell, quantiser: &Quantiser, tiles: &mut Tiles) {
    let zero = S::i32s::splat(simd, 0);
    let blocks = tiles.values[cell.samples()].as_chunks_mut::<BLOCK_LEN>().0;
    let (mut rows, mut means) = ([[[zero; 8]; 2]; 8], [[zero; 4]; 2]);
    for lane in vectors::<S>().take_while(|&lane| lane < tiles.count) {
        let divisors = [
            Divisors::new(simd, quantiser, &tiles.adaptations, lane, 0),
            Divisors::new(simd, quantiser, &tiles.adaptations, lane, 1),
        ];
        for (number, block) in blocks.iter_mut().enumerate() {
            transform_columns(simd, block, lane, &mut rows);
            for y in 0..8 {
                for (which, row) in rows[y].iter_mut().enumerate() {
                    let coefficients = transform_row(simd, *row);
                    if y == 0 {
                        means[which][number] = coefficients[0];
                    }
                    for x in 0..8 {
                        let measured = divisors[which].measure(coefficients[x], 8 * y + x);
                        row[x] = signed::<S>((measured + PLAIN_ROUNDING) >> 6, coefficients[x]);
                    }
                }
                for x in 0..8 {
                    block[8 * y + x].set::<S>(lane, joined::<S>([rows[y][0][x], rows[y][1][x]]));
                }
            }
        }
        if blocks.len() > 1 {
            means = [haar::<S>(means[0]), haar::<S>(means[1])];
        }
        for (number, block) in blocks.iter_mut().enumerate() {
            let low = low_level::<S>(means[0][number], quantiser, number);
            let high = low_level::<S>(means[1][number], quantiser, number);
            block[0].set::<S>(lane, joined::<S>([low, high]));
        }
    }
}

/// Turns a cell's levels into samples.
#[inline(always)]
pub(super) fn synthesise<S: Simd>(simd: S, cell: &Cell, quantiser: &Quantiser, tiles: &mut Tiles) {
    let (zero, [first_shift, second_shift]) = (S::i32s::splat(simd, 0), shifts(true, 3));
    let blocks = tiles.values[cell.samples()].as_chunks_mut::<BLOCK_LEN>().0;
    let (mut rows, mut means) = ([[[zero; 8]; 2]; 8], [[zero; 4]; 2]);
    let mut steps = [[zero; BLOCK_LEN]; 2];
    for lane in vectors::<S>().take_while(|&lane| lane < tiles.count) {
        for (which, (means, steps)) in means.iter_mut().zip(&mut steps).enumerate() {
            let gains = gains(simd, quantiser, &tiles.adaptations, lane, which);
            for (step, place) in steps.iter_mut().zip(&quantiser.places) {
                *step = gains * place.size;
            }
            for (mean, block) in means.iter_mut().zip(&*blocks) {
                *mean = low_coefficient::<S>(half::<S>(block[0].get(simd, lane), which), quantiser);
            }
            if blocks.len() > 1 {
                *means = haar::<S>(*means);
            }
        }
        for (number, block) in blocks.iter_mut().enumerate() {
            for x in 0..8 {
                let mut any = block[x].get(simd, lane);
                for y in 1..8 {
                    any |= block[8 * y + x].get(simd, lane);
                }
                for which in 0..2 {
                    let mut column = [zero; 8];
                    // The columns of high frequencies are often empty in all lanes.
                    if x == 0 || any.simd_ne(0).any_true() {
                        for (y, coefficient) in column.iter_mut().enumerate() {
                            let level = half::<S>(block[8 * y + x].get(simd, lane), which);
                            *coefficient = level * steps[which][8 * y + x];
                        }
                        if x == 0 {
                            column[0] = means[which][number];
                        }
                        column = inverse::<S, 8>(simd, column);
                    }
                    for y in 0..8 {
                        rows[y][which][x] = rounded::<S>(column[y], first_shift);
                    }
                }
            }
            for y in 0..8 {
                for row in &mut rows[y] {
                    let sums = inverse::<S, 8>(simd, *row);
                    for x in 0..8 {
                        row[x] = rounded::<S>(sums[x], second_shift);
                    }
                }
                for x in 0..8 {
                    block[8 * y + x].set::<S>(lane, joined::<S>([rows[y][0][x], rows[y][1][x]]));
                }
            }
        }
    }
}

/// Each [`half`] of the sum of the products.
#[inline(always)]
fn weighted<S: Simd>(simd: S, values: [S::i16s; 4], weights: [i32; 4]) -> [S::i32s; 2] {
    let mut sums = [S::i32s::splat(simd, 0); 2];
    for at in [0, 2] {
        let (a, b) = (values[at].bitcast::<S::u32s>(), values[at + 1].bitcast::<S::u32s>());
        let weights: S::i16s =
            S::i32s::splat(simd, weights[at] & 0xffff | weights[at + 1] << 16).bitcast();
        sums[0] += (a & 0xffff | b << 16).bitcast::<S::i16s>().pairwise_dot_product(weights);
        sums[1] += (a >> 16 | b & !0xffff).bitcast::<S::i16s>().pairwise_dot_product(weights);
    }
    sums
}
