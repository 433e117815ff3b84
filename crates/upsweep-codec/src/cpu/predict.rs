//! Lossless prediction, by the median of west, north and their gradient. `predict.wesl` is its twin.

use fearless_simd::prelude::*;

use super::Tiles;
use super::lanes::{vectors, wrapped};
use crate::geometry::{Cell, Geometry, in_blocks};

#[inline(always)]
fn prediction<S: Simd>(simd: S, samples: &[S::i16s], side: usize, x: usize, y: usize) -> S::i16s {
    let at = y * side + x;
    match (x, y) {
        (0, 0) => S::i16s::splat(simd, 0),
        (_, 0) => samples[at - 1],
        (0, _) => samples[at - side],
        _ => {
            let (west, north) = (samples[at - 1], samples[at - side]);
            // Clamping the corner, and not the gradient, keeps within 16 bits.
            west + north - samples[at - side - 1].max(west.min(north)).min(west.max(north))
        }
    }
}

/// Turns a cell's samples into residuals.
#[inline(always)]
pub(super) fn subtract<S: Simd>(simd: S, geometry: &Geometry, cell: &Cell, tiles: &mut Tiles) {
    let (values, side) = (&mut tiles.values[cell.samples()], 1 << cell.side_log);
    let mut samples = vec![S::i16s::splat(simd, 0); values.len()];
    for lane in vectors::<S>() {
        for at in 0..samples.len() {
            let (x, y) = (at & (side - 1), at >> cell.side_log);
            let value = &mut values[in_blocks(x, y)];
            samples[at] = value.get(simd, lane);
            let residual = samples[at] - prediction(simd, &samples, side, x, y);
            value.set::<S>(lane, wrapped::<S>(residual, geometry.format.depth));
        }
    }
}

/// Turns a cell's residuals into samples.
#[inline(always)]
pub(super) fn add<S: Simd>(simd: S, geometry: &Geometry, cell: &Cell, tiles: &mut Tiles) {
    let (values, side) = (&mut tiles.values[cell.samples()], 1 << cell.side_log);
    let mut samples = vec![S::i16s::splat(simd, 0); values.len()];
    for lane in vectors::<S>() {
        for at in 0..samples.len() {
            let (x, y) = (at & (side - 1), at >> cell.side_log);
            let value = &mut values[in_blocks(x, y)];
            let sample = value.get(simd, lane) + prediction(simd, &samples, side, x, y);
            samples[at] = wrapped::<S>(sample, geometry.format.depth);
            value.set::<S>(lane, samples[at]);
        }
    }
}
