//! Between a frame's samples and a packet's lanes. `import.wgsl` and `export.wgsl` are its twins.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use upsweep::parts::Cpu;
use upsweep_image::{Frame, Plane};

use super::{Lanes, Tiles, vectors, wrapped};
use crate::geometry::{Geometry, STRIP_ROWS};
use crate::quantiser::WORKING_DEPTH;

/// The rows of one strip of a frame, for one thread to fill.
pub(super) struct Strip<'a> {
    /// Components that are stored side by side share one.
    parts: Vec<&'a mut [u8]>,
    /// Each component's part, and its place within that.
    pub planes: Vec<(usize, Plane)>,
    sample_len: usize,
}

impl<'a> Strip<'a> {
    pub fn split(geometry: &Geometry, frame: &'a mut Frame) -> Vec<Self> {
        let (format, mut rest) = (geometry.format, frame.bytes_mut());
        let sample_len = format.sample_len();
        let mut strips: Vec<_> = (0..geometry.strips())
            .map(|_| Self { parts: Vec::new(), planes: Vec::new(), sample_len })
            .collect();
        let mut part = 0..0;
        for (component, plane) in format.planes().enumerate() {
            let rows = STRIP_ROWS << geometry.tile_log >> format.layout.subsampling(component)[1];
            let starts_part = plane.start >= part.end;
            if starts_part {
                part = plane.start..plane.index(0, plane.height);
            }
            for (number, strip) in strips.iter_mut().enumerate() {
                let mut own = plane;
                (own.start, own.height) =
                    (plane.start - part.start, rows.min(plane.height - number * rows));
                if starts_part {
                    strip.parts.extend(rest.split_off_mut(..own.index(0, own.height) * sample_len));
                }
                strip.planes.push((strip.parts.len() - 1, own));
            }
        }
        strips
    }

    pub fn get(&self, component: usize, x: usize, y: usize) -> i32 {
        let (part, plane) = self.planes[component];
        let bytes = &self.parts[part][plane.index(x, y) * self.sample_len..][..self.sample_len];
        bytes.iter().rev().fold(0, |sample, &byte| sample << 8 | i32::from(byte))
    }

    pub fn set(&mut self, component: usize, x: usize, y: usize, sample: i32) {
        let (part, plane) = self.planes[component];
        let bytes = &mut self.parts[part][plane.index(x, y) * self.sample_len..][..self.sample_len];
        bytes.copy_from_slice(&sample.to_le_bytes()[..self.sample_len]);
    }
}

/// Fills the lanes with the samples of `range`. Past a frame's edge, its last sample repeats.
pub(super) fn load(
    cpu: Cpu,
    geometry: &Geometry,
    frame: &Frame<&[u8]>,
    range: Range<usize>,
    lossless: bool,
    tiles: &mut Tiles,
) {
    tiles.count = range.len();
    let planes: Vec<_> = geometry.format.planes().collect();
    for cell in geometry.cells() {
        let (plane, side) = (planes[cell.plane], 1 << cell.side_log);
        let rows = 1 << geometry.tile_log >> geometry.format.layout.subsampling(cell.plane)[1];
        for (y, values) in tiles.values[cell.samples()].chunks_exact_mut(side).enumerate() {
            let (mut column, mut row) =
                (range.start % geometry.across, range.start / geometry.across);
            for lane in 0..range.len() {
                let (x, y) =
                    (column * side, (row * rows + cell.index * side + y).min(plane.height - 1));
                let (first, last) =
                    (plane.index(x, y), plane.index((x + side).min(plane.width) - 1, y));
                match geometry.format.sample_len() {
                    1 => load_row(
                        &frame.bytes().as_chunks::<1>().0[first..=last],
                        plane.step,
                        lane,
                        values,
                    ),
                    _ => load_row(
                        &frame.bytes().as_chunks::<2>().0[first..=last],
                        plane.step,
                        lane,
                        values,
                    ),
                }
                (column, row) =
                    if column + 1 < geometry.across { (column + 1, row) } else { (0, row + 1) };
            }
        }
    }
    dispatch!(cpu.level, simd => to_working(simd, geometry, lossless, &mut tiles.values));
}

#[inline(always)]
fn load_row<const N: usize>(samples: &[[u8; N]], step: usize, lane: usize, values: &mut [Lanes]) {
    let value =
        |bytes: &[u8; N]| bytes.iter().rev().fold(0, |sample, &byte| sample << 8 | i32::from(byte));
    let lane = lane % Lanes::ZERO.0.len();
    if step == 1 && samples.len() == values.len() {
        for (values, samples) in
            values.as_chunks_mut::<8>().0.iter_mut().zip(samples.as_chunks::<8>().0)
        {
            (0..8).for_each(|x| values[x].0[lane] = value(&samples[x]));
        }
    } else {
        for (x, values) in values.iter_mut().enumerate() {
            values.0[lane] = value(&samples[(x * step).min(samples.len() - 1)]);
        }
    }
}

/// Writes the lanes to the tiles of `range`, which lie in `strip`.
pub(super) fn store(
    cpu: Cpu,
    geometry: &Geometry,
    tiles: &mut Tiles,
    lossless: bool,
    range: Range<usize>,
    strip: &mut Strip,
) {
    dispatch!(cpu.level, simd => from_working(simd, geometry, lossless, &mut tiles.values));
    for cell in geometry.cells() {
        let ((part, plane), side) = (strip.planes[cell.plane], 1 << cell.side_log);
        let rows = 1 << geometry.tile_log >> geometry.format.layout.subsampling(cell.plane)[1];
        let bytes = &mut *strip.parts[part];
        for (y, values) in tiles.values[cell.samples()].chunks_exact(side).enumerate() {
            let (mut column, mut row) =
                (range.start % geometry.across, range.start / geometry.across % STRIP_ROWS);
            for lane in 0..range.len() {
                let (x, y) = (column * side, row * rows + cell.index * side + y);
                if y < plane.height {
                    let (first, last) =
                        (plane.index(x, y), plane.index((x + side).min(plane.width) - 1, y));
                    match strip.sample_len {
                        1 => store_row(
                            values,
                            lane,
                            plane.step,
                            &mut bytes.as_chunks_mut::<1>().0[first..=last],
                        ),
                        _ => store_row(
                            values,
                            lane,
                            plane.step,
                            &mut bytes.as_chunks_mut::<2>().0[first..=last],
                        ),
                    }
                }
                (column, row) =
                    if column + 1 < geometry.across { (column + 1, row) } else { (0, row + 1) };
            }
        }
    }
}

#[inline(always)]
fn store_row<const N: usize>(values: &[Lanes], lane: usize, step: usize, samples: &mut [[u8; N]]) {
    let lane = lane % Lanes::ZERO.0.len();
    let bytes = |values: &Lanes| std::array::from_fn(|byte| (values.0[lane] >> (8 * byte)) as u8);
    if step == 1 && samples.len() == values.len() {
        for (values, samples) in
            values.as_chunks::<8>().0.iter().zip(samples.as_chunks_mut::<8>().0)
        {
            (0..8).for_each(|x| samples[x] = bytes(&values[x]));
        }
    } else {
        samples
            .iter_mut()
            .step_by(step)
            .zip(values)
            .for_each(|(sample, values)| *sample = bytes(values));
    }
}

/// Centres samples, scales them up unless they are to be lossless, and decorrelates RGB.
#[inline(always)]
fn to_working<S: Simd>(simd: S, geometry: &Geometry, lossless: bool, values: &mut [Lanes]) {
    let depth = geometry.format.depth;
    let (middle, scale) = (1 << (depth - 1), if lossless { 0 } else { WORKING_DEPTH - depth });
    for value in &mut *values {
        for lane in vectors::<S>() {
            value.set::<S>(lane, (value.get(simd, lane).min(2 * middle - 1) - middle) << scale);
        }
    }
    let plane = if geometry.format.layout.is_rgb() { 1 << (2 * geometry.tile_log) } else { 0 };
    for at in 0..plane {
        for lane in vectors::<S>() {
            let (r, g, b) = (
                values[at].get(simd, lane),
                values[plane + at].get(simd, lane),
                values[2 * plane + at].get(simd, lane),
            );
            let mixed = match lossless {
                true => [g, wrapped::<S>(r - g, depth), wrapped::<S>(b - ((r + g) >> 1), depth)],
                false => [(r + g + g + b) >> 2, (r - b) >> 1, (g + g - r - b) >> 2],
            };
            for (component, vector) in mixed.into_iter().enumerate() {
                values[component * plane + at].set::<S>(lane, vector);
            }
        }
    }
}

#[inline(always)]
fn from_working<S: Simd>(simd: S, geometry: &Geometry, lossless: bool, values: &mut [Lanes]) {
    let depth = geometry.format.depth;
    let plane = if geometry.format.layout.is_rgb() { 1 << (2 * geometry.tile_log) } else { 0 };
    for at in 0..plane {
        for lane in vectors::<S>() {
            let (y, u, v) = (
                values[at].get(simd, lane),
                values[plane + at].get(simd, lane),
                values[2 * plane + at].get(simd, lane),
            );
            let red = wrapped::<S>(y + u, depth);
            let rgb = match lossless {
                true => [red, y, wrapped::<S>(v + ((red + y) >> 1), depth)],
                false => [y + u - v, y + v, y - u - v],
            };
            for (component, vector) in rgb.into_iter().enumerate() {
                values[component * plane + at].set::<S>(lane, vector);
            }
        }
    }
    let (middle, scale) = (1 << (depth - 1), if lossless { 0 } else { WORKING_DEPTH - depth });
    for value in values {
        for lane in vectors::<S>() {
            let sample = ((value.get(simd, lane) + (1 << scale >> 1)) >> scale) + middle;
            value.set::<S>(lane, sample.clamp(0, 2 * middle - 1));
        }
    }
}
