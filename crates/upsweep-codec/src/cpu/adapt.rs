//! Gives each tile a coarser step the more texture its luma has. `adapt.wesl` is its twin, and explains the measure.

use fearless_simd::prelude::*;
use upsweep::compress::ans::LANES;

use super::Tiles;
use super::lanes::{Lanes, vectors};
use crate::geometry::{BLOCK_LEN, Geometry};
use crate::quantiser::VISIBLE_TEXTURE;
use crate::survey::log2;

/// The tiles hold their samples.
#[inline(always)]
pub(super) fn adapt<S: Simd>(simd: S, geometry: &Geometry, tiles: &mut Tiles) {
    let blocks = tiles.values[..1 << (2 * geometry.tile_log)].as_chunks::<BLOCK_LEN>().0;
    let mut totals = [0; LANES];
    for block in blocks {
        let mut deviations = Lanes::ZERO;
        for lane in vectors::<S>() {
            let (mut sum, mut deviation) = (S::i16s::splat(simd, 32), S::i16s::splat(simd, 0));
            for sample in block {
                sum += sample.get(simd, lane) >> 5;
            }
            for sample in block {
                deviation += ((sample.get(simd, lane) >> 5) - (sum >> 6)).abs();
            }
            deviations.set::<S>(lane, deviation);
        }
        for (total, deviation) in totals.iter_mut().zip(deviations.0) {
            *total += log2(u32::from(deviation as u16) + VISIBLE_TEXTURE) - log2(VISIBLE_TEXTURE);
        }
    }
    let blocks_log = blocks.len().ilog2();
    tiles.adaptations.0 =
        totals.map(|total| ((3 * (total >> blocks_log) + 2048) >> 12).min(3) as i16);
}
