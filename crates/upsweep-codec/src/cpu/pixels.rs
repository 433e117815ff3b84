//! Between a frame's samples and a packet's lanes. `load_frame.wesl` and `store_frame.wesl` are its twins.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i16x8};
use upsweep::compress::ans::LANES;
use upsweep::runtime::cpu::Cpu;
use upsweep_image::{Frame, Plane};

use super::Tiles;
use super::lanes::{Lanes, vectors, wrapped};
use crate::geometry::{Cell, Geometry, STRIP_ROWS, in_blocks};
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

    /// The samples of a row from `x` on.
    #[inline(always)]
    pub fn row(&self, component: usize, [x, y]: [usize; 2]) -> impl Iterator<Item = i32> {
        let ((part, plane), is_deep) = (self.planes[component], self.sample_len > 1);
        let bytes = &self.parts[part][plane.index(x, y) * self.sample_len..];
        let sample = move |bytes: &[u8]| {
            i32::from(bytes[0]) | if is_deep { i32::from(bytes[1]) << 8 } else { 0 }
        };
        bytes.chunks(plane.step * self.sample_len).map(sample)
    }

    /// Writes a row from `x` on, as far as it lies within the frame.
    #[inline(always)]
    pub fn put(&mut self, component: usize, [x, y]: [usize; 2], row: impl Iterator<Item = i32>) {
        let (part, plane) = self.planes[component];
        if y >= plane.height {
            return;
        }
        let (first, len) = (plane.index(x, y) * self.sample_len, plane.width - x);
        let bytes = &mut self.parts[part][first..];
        if plane.step * self.sample_len == 1 {
            return bytes[..len]
                .iter_mut()
                .zip(row)
                .for_each(|(byte, sample)| *byte = sample as u8);
        }
        for (bytes, sample) in bytes.chunks_mut(plane.step * self.sample_len).zip(row.take(len)) {
            bytes[0] = sample as u8;
            if self.sample_len > 1 {
                bytes[1] = (sample >> 8) as u8;
            }
        }
    }
}

/// One row of a cell of each tile of a packet, side by side.
type Line = [i16; 32 * LANES];

/// For each row of tiles that `tiles` reach: their part of a [`Line`], and where the cell of the first starts in its plane.
fn runs(geometry: &Geometry, cell: &Cell, tiles: Range<usize>) -> Vec<(Range<usize>, [usize; 2])> {
    let (across, side) = (geometry.across, 1 << cell.side_log);
    let rows = 1 << geometry.tile_log >> geometry.format.layout.subsampling(cell.plane)[1];
    let run = |row: usize| {
        let (first, end) = (tiles.start.max(row * across), tiles.end.min((row + 1) * across));
        let part = (first - tiles.start) * side..(end - tiles.start) * side;
        (part, [(first - row * across) * side, row * rows + cell.index * side])
    };
    (tiles.start / across..tiles.end.div_ceil(across)).map(run).collect()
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
    tiles.start(range.len());
    let (planes, mut line) = (geometry.format.planes().collect::<Vec<_>>(), [0; _]);
    for cell in geometry.cells() {
        let (plane, runs) = (planes[cell.plane], runs(geometry, &cell, range.clone()));
        for y in 0..1 << cell.side_log {
            for (part, [x, top]) in runs.iter().cloned() {
                let (inside, outside) =
                    line[part.clone()].split_at_mut(part.len().min(plane.width - x));
                let first = plane.index(x, (top + y).min(plane.height - 1));
                match geometry.format.sample_len() {
                    1 => load_run(&frame.bytes().as_chunks::<1>().0[first..], plane.step, inside),
                    _ => load_run(&frame.bytes().as_chunks::<2>().0[first..], plane.step, inside),
                }
                outside.fill(inside[inside.len() - 1]);
            }
            dispatch!(cpu.level, simd => transpose::<_, true>(simd, &cell, y, &mut line, tiles));
        }
    }
    dispatch!(cpu.level, simd => to_working(simd, geometry, lossless, &mut tiles.values));
}

#[inline(always)]
fn load_run<const N: usize>(samples: &[[u8; N]], step: usize, values: &mut [i16]) {
    let load = |(value, bytes): (&mut i16, &[u8; N])| {
        *value = bytes.iter().rev().fold(0, |sample, &byte| sample << 8 | i16::from(byte));
    };
    match step {
        1 => values.iter_mut().zip(samples).for_each(load),
        _ => values.iter_mut().zip(samples.iter().step_by(step)).for_each(load),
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
    let (first_tile, mut line) = (range.start % (STRIP_ROWS * geometry.across), [0; _]);
    for cell in geometry.cells() {
        let (part, plane) = strip.planes[cell.plane];
        let bytes = &mut *strip.parts[part];
        let runs = runs(geometry, &cell, first_tile..first_tile + range.len());
        for y in 0..1 << cell.side_log {
            dispatch!(cpu.level, simd => transpose::<_, false>(simd, &cell, y, &mut line, tiles));
            for (part, [x, top]) in runs.iter().filter(|(_, [_, top])| top + y < plane.height) {
                let inside = &line[part.start..][..part.len().min(plane.width - x)];
                let first = plane.index(*x, top + y);
                match strip.sample_len {
                    1 => store_run(inside, plane.step, &mut bytes.as_chunks_mut::<1>().0[first..]),
                    _ => store_run(inside, plane.step, &mut bytes.as_chunks_mut::<2>().0[first..]),
                }
            }
        }
    }
}

#[inline(always)]
fn store_run<const N: usize>(values: &[i16], step: usize, samples: &mut [[u8; N]]) {
    let store = |(value, bytes): (&i16, &mut [u8; N])| {
        *bytes = std::array::from_fn(|byte| (value >> (8 * byte)) as u8);
    };
    match step {
        1 => values.iter().zip(samples).for_each(store),
        _ => values.iter().zip(samples.iter_mut().step_by(step)).for_each(store),
    }
}

/// Moves row `y` of a cell between a line and the lanes, eight samples of eight tiles at a time.
#[inline(always)]
fn transpose<S: Simd, const TO_LANES: bool>(
    simd: S,
    cell: &Cell,
    y: usize,
    line: &mut Line,
    tiles: &mut Tiles,
) {
    let (line, across) = (line.as_chunks_mut::<8>().0, 1 << (cell.side_log - 3));
    for column in 0..across {
        let values = &mut tiles.values[cell.start + in_blocks(8 * column, y)..][..8];
        for group in 0..tiles.count.div_ceil(8).min(LANES / 8) {
            let of_tile = |tile: usize| ((8 * group + tile) * across + column) % (4 * LANES);
            let mut rows = [i16x8::splat(simd, 0); 8];
            for at in 0..8 {
                let from =
                    if TO_LANES { &line[of_tile(at)] } else { &values[at].0[8 * group..][..8] };
                rows[at] = i16x8::from_slice(simd, from);
            }
            for _ in 0..3 {
                let before = rows;
                for at in 0..4 {
                    (rows[2 * at], rows[2 * at + 1]) = before[at].interleave(before[at + 4]);
                }
            }
            for at in 0..8 {
                let to = if TO_LANES {
                    &mut values[at].0[8 * group..][..8]
                } else {
                    &mut line[of_tile(at)]
                };
                rows[at].store_slice(to);
            }
        }
    }
}

/// The middle of the samples' range, and by how many bits they are scaled up.
fn centring(geometry: &Geometry, lossless: bool) -> (u16, u32) {
    let depth = geometry.format.depth;
    (1 << (depth - 1), if lossless { 0 } else { WORKING_DEPTH - depth })
}

/// Rounded down, without overflow.
#[inline(always)]
fn mean<S: Simd>(a: S::i16s, b: S::i16s) -> S::i16s {
    (a & b) + ((a ^ b) >> 1)
}

/// Centres samples, scales them up unless they are to be lossless, and decorrelates RGB.
#[inline(always)]
fn to_working<S: Simd>(simd: S, geometry: &Geometry, lossless: bool, values: &mut [Lanes]) {
    let (depth, (middle, scale)) = (geometry.format.depth, centring(geometry, lossless));
    for value in &mut *values {
        for lane in vectors::<S>() {
            let sample = value.get(simd, lane).bitcast::<S::u16s>().min(middle - 1 + middle);
            value.set::<S>(lane, ((sample - middle) << scale).bitcast());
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
                true => [g, wrapped::<S>(r - g, depth), wrapped::<S>(b - mean::<S>(r, g), depth)],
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
    let (depth, (middle, scale)) = (geometry.format.depth, centring(geometry, lossless));
    let plane = if geometry.format.layout.is_rgb() { 1 << (2 * geometry.tile_log) } else { 0 };
    for at in 0..plane {
        for lane in vectors::<S>() {
            let (y, u, v) = (
                values[at].get(simd, lane),
                values[plane + at].get(simd, lane),
                values[2 * plane + at].get(simd, lane),
            );
            let rgb = if lossless {
                let red = wrapped::<S>(y + u, depth);
                [red, y, wrapped::<S>(v + mean::<S>(red, y), depth)]
            } else {
                // A sum may pass 16 bits, and is then clamped below in any case.
                let ((y0, y1), (u0, u1), (v0, v1)) = (y.widen(), u.widen(), v.widen());
                let red = (y0 + u0 - v0).saturating_narrow(y1 + u1 - v1);
                [red, y.saturating_add(v), (y0 - u0 - v0).saturating_narrow(y1 - u1 - v1)]
            };
            for (component, vector) in rgb.into_iter().enumerate() {
                values[component * plane + at].set::<S>(lane, vector);
            }
        }
    }
    let highest = (middle - 1) as i16;
    for value in values {
        for lane in vectors::<S>() {
            let sample = value.get(simd, lane).saturating_add(1 << scale >> 1) >> scale;
            value.set::<S>(lane, sample.clamp(!highest, highest) + middle as i16);
        }
    }
}
