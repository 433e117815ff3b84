//! The transforms, on a square of vectors. `transform.wesl` is their twin.
//!
//! Splitting into even and odd halves gives exactly the sums that a product with the basis does.

use fearless_simd::prelude::*;

use crate::basis::basis;
use crate::geometry::BLOCK_LEN;

/// A cell of vectors, in rows.
pub(super) struct Square<S: Simd> {
    pub values: Vec<S::i32s>,
    pub side: usize,
}

impl<S: Simd> Square<S> {
    #[inline(always)]
    pub fn new(simd: S, side: usize) -> Self {
        Self { values: vec![S::i32s::splat(simd, 0); side * side], side }
    }

    /// Where each square of `len` starts.
    #[inline(always)]
    pub fn corners(&self, len: usize) -> impl Iterator<Item = usize> + use<S> {
        let side = self.side;
        (0..side).step_by(len).flat_map(move |y| (0..side).step_by(len).map(move |x| y * side + x))
    }

    /// The places of the means of the four quarters of the square of `len` at `corner`, and their [`haar`].
    #[inline(always)]
    pub fn haar(
        &self,
        corner: usize,
        len: usize,
    ) -> impl Iterator<Item = (usize, S::i32s)> + use<S> {
        let (right, below, values) = (corner + len / 2, corner + len / 2 * self.side, &self.values);
        let across = below + len / 2;
        let mixed = haar::<S>([values[corner], values[right], values[below], values[across]]);
        [corner, right, below, across].into_iter().zip(mixed)
    }

    /// Transforms the square of 2^`log` at `corner` into the same place of `target`: columns, then rows.
    #[inline(always)]
    pub fn transform<const INVERSE: bool>(
        &self,
        simd: S,
        corner: usize,
        log: u32,
        target: &mut Self,
    ) {
        let (source, target) = (&self.values[corner..], &mut target.values[corner..]);
        let shifts = shifts(INVERSE, log);
        match log {
            2 => both_ways::<S, 4, INVERSE>(simd, source, target, self.side, shifts),
            3 => both_ways::<S, 8, INVERSE>(simd, source, target, self.side, shifts),
            4 => both_ways::<S, 16, INVERSE>(simd, source, target, self.side, shifts),
            _ => both_ways::<S, 32, INVERSE>(simd, source, target, self.side, shifts),
        }
    }
}

/// Mixes four means. It is its own inverse.
#[inline(always)]
pub(super) fn haar<S: Simd>([a, b, c, d]: [S::i32s; 4]) -> [S::i32s; 4] {
    let a = a + 1;
    [(a + b + c + d) >> 1, (a - b + c - d) >> 1, (a + b - c - d) >> 1, (a - b - c + d) >> 1]
}

/// The bits that are rounded off after the columns, and after the rows.
pub(super) const fn shifts(inverse: bool, log: u32) -> [u32; 2] {
    if inverse { [10, 10 + log] } else { [8 + log, 12] }
}

#[inline(always)]
pub(super) fn rounded<S: Simd>(sum: S::i32s, shift: u32) -> S::i32s {
    (sum + (1 << (shift - 1))) >> shift
}

#[inline(always)]
fn both_ways<S: Simd, const N: usize, const INVERSE: bool>(
    simd: S,
    source: &[S::i32s],
    target: &mut [S::i32s],
    side: usize,
    shifts: [u32; 2],
) {
    for y in 0..N {
        target[y * side..][..N].copy_from_slice(&source[y * side..][..N]);
    }
    for (shift, (next_line, step)) in shifts.into_iter().zip([(1, side), (side, 1)]) {
        for line in 0..N {
            let target = &mut target[line * next_line..][..=(N - 1) * step];
            let mut values = [S::i32s::splat(simd, 0); N];
            for at in 0..N {
                values[at] = target[at * step];
            }
            let sums =
                if INVERSE { inverse::<S, N>(simd, values) } else { forward::<S, N>(simd, values) };
            for at in 0..N {
                target[at * step] = rounded::<S>(sums[at], shift);
            }
        }
    }
}

#[inline(always)]
pub(super) fn forward<S: Simd, const N: usize>(simd: S, mut even: [S::i32s; N]) -> [S::i32s; N] {
    let mut sums = [S::i32s::splat(simd, 0); N];
    split::<S, N, 16>(&mut even, &mut sums);
    split::<S, N, 8>(&mut even, &mut sums);
    split::<S, N, 4>(&mut even, &mut sums);
    split::<S, N, 2>(&mut even, &mut sums);
    split::<S, N, 1>(&mut even, &mut sums);
    sums[0] = even[0] * basis(N, 0, 0);
    sums
}

/// Folds `even` down to `HALF` values, and takes the frequencies that the difference holds.
#[inline(always)]
fn split<S: Simd, const N: usize, const HALF: usize>(
    even: &mut [S::i32s; N],
    sums: &mut [S::i32s; N],
) {
    for n in 0..if HALF < N { HALF } else { 0 } {
        let odd = even[n] - even[2 * HALF - 1 - n];
        even[n] += even[2 * HALF - 1 - n];
        for k in 0..HALF {
            sums[(2 * k + 1) * N / (2 * HALF)] += odd * Odd::<HALF>::BASIS[n][k];
        }
    }
}

#[inline(always)]
pub(super) fn inverse<S: Simd, const N: usize>(simd: S, frequencies: [S::i32s; N]) -> [S::i32s; N] {
    let mut sums = [S::i32s::splat(simd, 0); N];
    sums[0] = frequencies[0] * basis(N, 0, 0);
    merge::<S, N, 1>(simd, &frequencies, &mut sums);
    merge::<S, N, 2>(simd, &frequencies, &mut sums);
    merge::<S, N, 4>(simd, &frequencies, &mut sums);
    merge::<S, N, 8>(simd, &frequencies, &mut sums);
    merge::<S, N, 16>(simd, &frequencies, &mut sums);
    sums
}

/// Unfolds `HALF` sums into twice as many.
#[inline(always)]
fn merge<S: Simd, const N: usize, const HALF: usize>(
    simd: S,
    frequencies: &[S::i32s; N],
    sums: &mut [S::i32s; N],
) {
    for n in 0..if HALF < N { HALF } else { 0 } {
        let mut odd = S::i32s::splat(simd, 0);
        for k in 0..HALF {
            odd += frequencies[(2 * k + 1) * N / (2 * HALF)] * Odd::<HALF>::BASIS[n][k];
        }
        (sums[n], sums[2 * HALF - 1 - n]) = (sums[n] + odd, sums[n] - odd);
    }
}

struct Odd<const HALF: usize>;

impl<const HALF: usize> Odd<HALF> {
    /// For each of the first `HALF` samples, its weights in the odd frequencies.
    const BASIS: &[[i32; HALF]; HALF] = &{
        let (mut weights, mut at) = ([[0; HALF]; HALF], 0);
        while at < HALF * HALF {
            weights[at / HALF][at % HALF] = basis(2 * HALF, 2 * (at % HALF) + 1, at / HALF);
            at += 1;
        }
        weights
    };
}

/// Where each place of a block lies in a cell of `side`, among the frequencies of a transform of 2^`log`.
///
/// A larger transform is dealt out to its blocks in turn, and four 4×4 ones are woven into one, so
/// that every block looks like the spectrum of an 8×8 one.
#[inline(always)]
pub(super) fn frequency_places(log: u32, block: [usize; 2], side: usize) -> [usize; BLOCK_LEN] {
    let [columns, rows]: [[usize; 8]; 2] =
        block.map(|block| std::array::from_fn(|place| along_axis(log, block, place)));
    let mut places = [[0; 8]; 8];
    for (places, row) in places.iter_mut().zip(rows) {
        *places = columns.map(|column| row * side + column);
    }
    bytemuck::cast(places)
}

#[inline(always)]
fn along_axis(log: u32, block: usize, place: usize) -> usize {
    match log {
        2 => 8 * block + place % 2 * 4 + place / 2,
        _ => {
            let blocks = 1 << (log - 3);
            8 * (block & !(blocks - 1)) + place * blocks + (block & (blocks - 1))
        }
    }
}
