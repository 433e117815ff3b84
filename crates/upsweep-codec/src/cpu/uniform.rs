//! Both ways through a cell whose transforms are all 8×8, as in the `fast` preset.
//!
//! Samples and levels fit 16 bits, so the columns take two products in one instruction. The rows need 32.

use fearless_simd::prelude::*;

use super::Tiles;
use super::analysis::level;
use super::lanes::{half, joined, vectors};
use super::transform::{forward, haar, inverse, rounded, shifts};
use crate::basis::basis;
use crate::geometry::{BLOCK_LEN, Cell};
use crate::quantiser::{LOW_ROUNDING, MEAN_ROUNDING, PLAIN_ROUNDING, Quantiser};

/// Turns a cell's samples into levels.
#[inline(always)]
pub(super) fn analyse<S: Simd>(simd: S, cell: &Cell, quantiser: &Quantiser, tiles: &mut Tiles) {
    let (zero, [first_shift, second_shift]) = (S::i32s::splat(simd, 0), shifts(false, 3));
    let blocks = tiles.values[cell.samples()].as_chunks_mut::<BLOCK_LEN>().0;
    let (mut rows, mut means) = ([[[zero; 8]; 2]; 8], [[zero; 4]; 2]);
    let plain = S::i32s::splat(simd, PLAIN_ROUNDING);
    for lane in vectors::<S>().take_while(|&lane| lane < tiles.count) {
        for (number, block) in blocks.iter_mut().enumerate() {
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
                    row[0][x] = rounded::<S>(low, first_shift);
                    row[1][x] = rounded::<S>(high, first_shift);
                }
            }
            for y in 0..8 {
                for (row, means) in rows[y].iter_mut().zip(&mut means) {
                    let sums = forward::<S, 8>(simd, *row);
                    if y == 0 {
                        means[number] = rounded::<S>(sums[0], second_shift);
                    }
                    for x in 0..8 {
                        let coefficient = rounded::<S>(sums[x], second_shift);
                        row[x] = level::<S>(coefficient, quantiser.usual, plain);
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
            let rounding =
                S::i32s::splat(simd, if number == 0 { MEAN_ROUNDING } else { LOW_ROUNDING });
            let low = level::<S>(means[0][number], quantiser.low, rounding);
            let high = level::<S>(means[1][number], quantiser.low, rounding);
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
    for lane in vectors::<S>().take_while(|&lane| lane < tiles.count) {
        // A mean has a step of its own, so it joins its column afterwards.
        for (number, block) in blocks.iter_mut().enumerate() {
            for (which, means) in means.iter_mut().enumerate() {
                means[number] = half::<S>(block[0].get(simd, lane), which) * quantiser.low.size;
            }
            block[0].set::<S>(lane, S::i16s::splat(simd, 0));
        }
        if blocks.len() > 1 {
            means = [haar::<S>(means[0]), haar::<S>(means[1])];
        }
        for (number, block) in blocks.iter_mut().enumerate() {
            let mut flat = [means[0][number] * basis(8, 0, 0), means[1][number] * basis(8, 0, 0)];
            for x in 0..8 {
                let mut levels = [[S::i16s::splat(simd, 0); 4]; 2];
                for k in 0..8 {
                    levels[k % 2][k / 2] = block[8 * k + x].get(simd, lane);
                }
                for y in 0..4 {
                    let weights = |k: usize| [0, 2, 4, 6].map(|even| basis(8, even + k, y));
                    let even = weighted(simd, levels[0], weights(0));
                    let odd = weighted(simd, levels[1], weights(1));
                    for which in 0..2 {
                        let even = even[which] * quantiser.usual.size + flat[which];
                        let odd = odd[which] * quantiser.usual.size;
                        rows[y][which][x] = rounded::<S>(even + odd, first_shift);
                        rows[7 - y][which][x] = rounded::<S>(even - odd, first_shift);
                    }
                }
                flat = [zero; 2];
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
