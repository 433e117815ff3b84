//! Lossless prediction, by the median of west, north and their gradient. `predict.wgsl` is its twin.

use fearless_simd::prelude::*;

use super::{Tiles, vectors, wrapped};
use crate::geometry::{BLOCK_LEN, Cell, Geometry};

/// Where a place of a cell is among its blocks.
#[inline(always)]
fn in_blocks(x: usize, y: usize) -> usize {
    let block = x >> 3 & 1 | y >> 2 & 2 | x >> 2 & 4 | y >> 1 & 8;
    block * BLOCK_LEN + y % 8 * 8 + x % 8
}

#[inline(always)]
fn prediction<S: Simd>(simd: S, samples: &[S::i32s], side: usize, x: usize, y: usize) -> S::i32s {
    let at = y * side + x;
    match (x, y) {
        (0, 0) => S::i32s::splat(simd, 0),
        (_, 0) => samples[at - 1],
        (0, _) => samples[at - side],
        _ => {
            let (west, north) = (samples[at - 1], samples[at - side]);
            (west + north - samples[at - side - 1]).max(west.min(north)).min(west.max(north))
        }
    }
}

/// Turns a cell's samples into blocks of residuals.
#[inline(always)]
pub(super) fn subtract<S: Simd>(simd: S, geometry: &Geometry, cell: &Cell, tiles: &mut Tiles) {
    let (values, side) = (&mut tiles.values[cell.samples()], 1 << cell.side_log);
    let mut samples = vec![S::i32s::splat(simd, 0); values.len()];
    for lane in vectors::<S>() {
        for (sample, value) in samples.iter_mut().zip(&*values) {
            *sample = value.get(simd, lane);
        }
        for at in 0..samples.len() {
            let (x, y) = (at % side, at >> cell.side_log);
            let residual = samples[at] - prediction(simd, &samples, side, x, y);
            values[in_blocks(x, y)].set::<S>(lane, wrapped::<S>(residual, geometry.format.depth));
        }
    }
}

/// Turns a cell's blocks of residuals into samples.
#[inline(always)]
pub(super) fn add<S: Simd>(simd: S, geometry: &Geometry, cell: &Cell, tiles: &mut Tiles) {
    let (values, side) = (&mut tiles.values[cell.samples()], 1 << cell.side_log);
    let mut samples = vec![S::i32s::splat(simd, 0); values.len()];
    for lane in vectors::<S>() {
        for at in 0..samples.len() {
            let (x, y) = (at % side, at >> cell.side_log);
            let sample =
                values[in_blocks(x, y)].get(simd, lane) + prediction(simd, &samples, side, x, y);
            samples[at] = wrapped::<S>(sample, geometry.format.depth);
        }
        for (&sample, value) in samples.iter().zip(&mut *values) {
            value.set::<S>(lane, sample);
        }
    }
}
