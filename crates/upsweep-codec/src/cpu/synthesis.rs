//! From a cell's blocks back to samples. `synthesise.wgsl` is its twin.

use fearless_simd::prelude::*;

use super::transform::{Square, frequency_place};
use super::{Tiles, vectors, wrapped};
use crate::geometry::{BLOCK_LEN, Cell, block_place};
use crate::quantiser::Quantiser;

#[inline(always)]
pub(super) fn synthesise<S: Simd>(
    simd: S,
    cell: &Cell,
    has_sizes: bool,
    quantiser: &Quantiser,
    tiles: &mut Tiles,
) {
    let (side, logs) = (1 << cell.side_log, if has_sizes { 2..=cell.side_log } else { 3..=3 });
    let (mut coefficients, mut samples) = (Square::new(simd, side), Square::new(simd, side));
    let mut sizes = Square::new(simd, side / 8);
    let block_of = |corner: usize| corner / side / 8 * (side / 8) + corner % side / 8;
    for lane in vectors::<S>().take_while(|&lane| lane < tiles.count) {
        for block in 0..cell.blocks() {
            let (first, [column, row]) = (cell.start + block * BLOCK_LEN, block_place(block));
            let own_log = tiles.sizes[first / BLOCK_LEN].get(simd, lane);
            sizes.values[row * sizes.side + column] = own_log;
            for log in logs.clone() {
                let is_own = own_log.simd_eq(log as i32);
                if is_own.all_false() {
                    continue;
                }
                let columns: [usize; 8] =
                    std::array::from_fn(|place| frequency_place(log, column, place));
                for (y, levels) in
                    tiles.values[first..][..BLOCK_LEN].as_chunks::<8>().0.iter().enumerate()
                {
                    let target = &mut coefficients.values[frequency_place(log, row, y) * side..];
                    for x in 0..8 {
                        let step = if x + y == 0 { quantiser.low } else { quantiser.usual };
                        target[columns[x]] = is_own
                            .select(levels[x].get(simd, lane) * step.size, target[columns[x]]);
                    }
                }
            }
        }
        for log in (*logs.start()..=cell.side_log).rev() {
            for corner in samples.corners(1 << log) {
                let own_log = sizes.values[block_of(corner)];
                let is_own = own_log.simd_eq(log as i32);
                if is_own.any_true() {
                    coefficients.transform::<true>(simd, corner, log, &mut samples);
                    for start in (corner..).step_by(side).take(1 << log) {
                        let values = &mut tiles.values[cell.start + start..][..1 << log];
                        for (value, &sample) in values.iter_mut().zip(&samples.values[start..]) {
                            value.set::<S>(
                                lane,
                                is_own.select(wrapped::<S>(sample, 16), value.get(simd, lane)),
                            );
                        }
                    }
                }
                if log > *logs.start() {
                    for (at, mixed) in coefficients.haar(corner, 1 << log) {
                        coefficients.values[at] =
                            own_log.simd_lt(log as i32).select(mixed, coefficients.values[at]);
                    }
                }
            }
        }
    }
}
