//! A tile's prediction in one plane. `prediction.wesl` is its twin.

use crate::cpu::picture::Picture;
use crate::geometry::Geometry;
use crate::motion::{TAPS, Vector};

/// Room for a tile's part of a plane, in rows.
pub(super) type Samples = [i32; 32 * 32];

/// Where the whole part of a vector moves a tile's corner to.
#[inline(always)]
pub(super) fn moved_corner(
    geometry: &Geometry,
    tile: usize,
    plane: usize,
    vector: Vector,
) -> [i32; 2] {
    let (corner, halved) =
        (geometry.corner(tile, plane), geometry.format.layout.subsampling(plane));
    [0, 1].map(|axis| corner[axis] + (vector.0[axis] >> (2 + halved[axis])))
}

/// Fills `prediction`, which has the tile's size in that plane.
#[inline(always)]
pub(super) fn predict(
    geometry: &Geometry,
    reference: &Picture,
    [tile, plane]: [usize; 2],
    vector: Vector,
    prediction: &mut [i32],
) {
    let ([width, height], halved) =
        (geometry.tile_size(plane), geometry.format.layout.subsampling(plane));
    let eighths = [0, 1].map(|axis| (vector.0[axis] << 1 >> halved[axis] & 7) as usize);
    let [left, top] = moved_corner(geometry, tile, plane, vector);
    if eighths == [0, 0] {
        return reference.window(plane, [left, top], width, prediction);
    }
    let (mut window, mut filtered) = ([0; 37 * 37], [0; 37 * 32]);
    let window = &mut window[..(width + 5) * (height + 5)];
    reference.window(plane, [left - 2, top - 2], width + 5, window);
    for (row, filtered) in window.chunks(width + 5).zip(filtered.chunks_mut(width)) {
        filter(row, 1, TAPS[eighths[0]], filtered);
    }
    filter(&filtered, width, TAPS[eighths[1]], prediction);
    let highest = (1 << geometry.format.depth) - 1;
    prediction.iter_mut().for_each(|sum| *sum = ((*sum + 2048) >> 12).clamp(0, highest));
}

#[inline(always)]
fn filter(samples: &[i32], stride: usize, taps: [i32; 6], sums: &mut [i32]) {
    for (number, sums) in sums.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let mut eight = [0; 8];
        for (at, tap) in taps.into_iter().enumerate() {
            let samples = &samples[8 * number + at * stride..][..8];
            (0..8).for_each(|x| eight[x] += tap * samples[x]);
        }
        *sums = eight;
    }
}
