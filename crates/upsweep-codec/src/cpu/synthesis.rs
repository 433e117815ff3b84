//! From a cell's levels back to samples, by the transforms that were chosen. `synthesise.wesl` is its twin.

use fearless_simd::prelude::*;

use super::Tiles;
use super::lanes::{half, halves};
use super::levels::{gains, low_coefficient};
use super::transform::{Square, frequency_places};
use crate::geometry::{BLOCK_LEN, Cell, block_place, in_blocks};
use crate::quantiser::{Quantiser, place_of_level};

#[inline(always)]
pub(super) fn synthesise<S: Simd>(simd: S, cell: &Cell, quantiser: &Quantiser, tiles: &mut Tiles) {
    let side = 1 << cell.side_log;
    let (mut coefficients, mut samples) = (Square::new(simd, side), Square::new(simd, side));
    let (values, sizes) =
        (&mut tiles.values[cell.samples()], &tiles.sizes[cell.start / BLOCK_LEN..]);
    for (lane, which) in halves::<S>(tiles.count) {
        let gains = gains(simd, quantiser, &tiles.adaptations, lane, which);
        let mut steps = [gains; BLOCK_LEN];
        for (step, place) in steps.iter_mut().zip(&quantiser.places) {
            *step *= place.size;
        }
        for (block, levels) in values.as_chunks::<BLOCK_LEN>().0.iter().enumerate() {
            let own_log = half::<S>(sizes[block].get(simd, lane), which);
            for log in 2..=cell.side_log {
                let is_own = own_log.simd_eq(log as i32);
                if is_own.all_false() {
                    continue;
                }
                let places = frequency_places(log, block_place(block), side);
                for (place, (level, at)) in levels.iter().zip(places).enumerate() {
                    let level = half::<S>(level.get(simd, lane), which);
                    let coefficient = match place {
                        0 => low_coefficient::<S>(level, quantiser),
                        _ => level * steps[place_of_level(log, place)],
                    };
                    coefficients.values[at] = is_own.select(coefficient, coefficients.values[at]);
                }
            }
        }
        for log in (2..=cell.side_log).rev() {
            for corner in samples.corners(1 << log) {
                let (left, top) = (corner & (side - 1), corner >> cell.side_log);
                let own_log =
                    half::<S>(sizes[in_blocks(left, top) / BLOCK_LEN].get(simd, lane), which);
                let is_own = own_log.simd_eq(log as i32);
                if is_own.any_true() {
                    coefficients.transform::<true>(simd, corner, log, &mut samples);
                    for y in top..top + (1 << log) {
                        for x in (left..left + (1 << log)).step_by(4) {
                            let values = &mut values[in_blocks(x, y)..][..4];
                            for (value, &sample) in
                                values.iter_mut().zip(&samples.values[y * side + x..][..4])
                            {
                                value.set_half_where(simd, lane, which, is_own, sample);
                            }
                        }
                    }
                }
                if log > 2 {
                    for (at, mixed) in coefficients.haar(corner, 1 << log) {
                        coefficients.values[at] =
                            own_log.simd_lt(log as i32).select(mixed, coefficients.values[at]);
                    }
                }
            }
        }
    }
}
