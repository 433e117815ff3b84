//! Finds a warp to within a pixel of some level of the pyramids, among all that are allowed.
//!
//! Shifts come from one correlation of the details, with no wrapping, so the pictures may share any part. Each is judged
//! by its correlation coefficient times the root of the pixels shared, since a small overlap correlates well by chance.
//! Turns and scales are tried one by one at a coarse level.

use std::f64::consts::TAU;

use rayon::prelude::*;
use rustfft::num_complex::Complex64 as Point;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::{allocate, collect};
use upsweep::{Device, Result};

use super::Model;
use super::plane::{Plane, or_zero};
use super::refine::Pair;
use super::warp::{Warp, centre_of};
use crate::fft::cpu::{Complex, Fft};
use crate::fft::lengths;
use crate::{Extent, Picture, Size, Surface, correlate_async};

/// A search starts at the finest level with no more shifts than this.
const USUAL_SHIFTS: usize = 1 << 18;
/// If that finds nothing sure, it tries the other levels, up to this many.
const MOST_SHIFTS: usize = 1 << 24;
/// Turns are tried at the finest level at which the smaller picture has no more pixels than this.
const TURNED_PIXELS: usize = 72 * 72;
/// Chance does not reach this significance.
const SURE: f64 = 28.0;
/// The pictures share at least this much of the smaller one.
const LEAST_OVERLAP: f32 = 0.03;
/// The largest change of scale, either way.
const MOST_SCALE: f64 = 1.5;
/// The best turns that are refined, to choose among them.
const FINALISTS: usize = 6;

#[derive(Clone, Copy)]
pub(super) struct Found {
    pub level: usize,
    /// Between the whole pictures.
    pub warp: Warp,
    pub significance: f64,
}

/// The shifts of a picture of one size against one level of the reference.
pub(super) struct Correlator {
    sides: [usize; 2],
    moving_sides: [usize; 2],
    squares: Integral,
    fft: Fft,
    spectrum: Vec<Complex>,
}

/// The sums of a picture's squares above and left of each corner of a pixel.
struct Integral {
    sums: Vec<f64>,
    pitch: usize,
}

impl Integral {
    fn new(plane: &Plane) -> Result<Self> {
        let pitch = plane.sides[0] + 1;
        let mut sums = allocate::<f64>(pitch * (plane.sides[1] + 1))?;
        for (y, row) in plane.values.chunks(plane.sides[0]).enumerate() {
            let ((above, own), mut in_row) = (sums[y * pitch..].split_at_mut(pitch), 0.0);
            for ((sum, above), &value) in own[1..].iter_mut().zip(&above[1..]).zip(row) {
                in_row += f64::from(or_zero(value * value));
                *sum = above + in_row;
            }
        }
        Ok(Self { sums, pitch })
    }

    /// Fills `line` with the sum over these rows of the columns that the picture shares with one of `other_width`, which
    /// moves from only meeting its first column to only meeting its last.
    #[inline(always)]
    fn sliding(&self, rows: std::ops::Range<usize>, other_width: usize, line: &mut [f32]) {
        let [top, bottom] =
            [rows.start, rows.end].map(|y| &self.sums[y * self.pitch..][..self.pitch]);
        let band = |x: usize| (bottom[x] - top[x]) as f32;
        let width = self.pitch - 1;
        line[..width].iter_mut().zip(1..).for_each(|(sum, x)| *sum = band(x));
        line[width..].fill(band(width));
        line[other_width..].iter_mut().zip(1..).for_each(|(sum, x)| *sum -= band(x));
    }
}

fn spectrum_of(fft: &Fft, plane: &Plane) -> Result<Vec<Complex>> {
    fft.spectrum(plane.sides[1], &|y, line| {
        let (inside, outside) = line.split_at_mut(plane.sides[0]);
        inside.iter_mut().zip(plane.row(y as isize)).for_each(|(to, &value)| *to = or_zero(value));
        outside.fill(0.0);
    })
}

fn shifts_between(one: [usize; 2], other: [usize; 2]) -> [usize; 2] {
    [0, 1].map(|axis| one[axis] + other[axis] - 1)
}

impl Correlator {
    fn new(reference: &Plane, moving_sides: [usize; 2]) -> Result<Self> {
        let shifts = shifts_between(reference.sides, moving_sides);
        let length = |least| {
            lengths(&[1, 3, 5, 9], 2 * least + 8).into_iter().find(|&length| length >= least)
        };
        let fft = Fft::new(
            shifts.map(|least| length(least).expect("there is a power of two in each octave")),
        );
        // This moves the shift at which the two first meet to the start of the result.
        let mut spectrum = spectrum_of(&fft, reference)?;
        let ramp = |axis: usize, index: usize| {
            let turns = (index * (reference.sides[axis] - 1) % fft.sides[axis]) as f64
                / fft.sides[axis] as f64;
            Complex::cis((-TAU * turns) as f32) / fft.sides[axis] as f32
        };
        let down = Vec::from_iter((0..fft.sides[1]).map(|y| ramp(1, y)));
        for (x, column) in spectrum.chunks_mut(fft.sides[1]).enumerate() {
            let across = ramp(0, x);
            column
                .iter_mut()
                .zip(&down)
                .for_each(|(value, down)| *value = value.conj() * down * across);
        }
        Ok(Self {
            sides: reference.sides,
            moving_sides,
            squares: Integral::new(reference)?,
            fft,
            spectrum,
        })
    }

    /// As [`Extent::Full`] gives them, with the reference as the mask.
    fn products(&self, cpu: Cpu, moving: &Plane) -> Result<Surface> {
        let (mut spectrum, mut scratch) =
            (spectrum_of(&self.fft, moving)?, self.fft.column_scratch());
        cpu.vectorized(
            #[inline(always)]
            || spectrum.iter_mut().zip(&self.spectrum).for_each(|(value, other)| *value *= other),
        );
        self.fft.columns_back(&mut spectrum, &mut scratch);
        let mut surface = Surface::zeroed(shifts_between(self.sides, moving.sides))?;
        self.fft
            .rows_back(&spectrum, &mut Vec::from_iter(surface.values.chunks_mut(surface.width)));
        Ok(surface)
    }

    /// The most significant shift that is within `reach` of `around` on each axis.
    fn best(
        &self,
        cpu: Cpu,
        moving: &Plane,
        products: &Surface,
        around: Point,
        reach: f64,
    ) -> Result<(Point, f64)> {
        let ([width, height], [other_width, other_height]) = (self.sides, moving.sides);
        let allowed = |axis: usize, middle: f64, count: usize| {
            let index = |shift: f64| {
                (shift + (self.sides[axis] - 1) as f64).clamp(0.0, count as f64) as usize
            };
            index((middle - reach).round())..index((middle + reach).round() + 1.0)
        };
        let columns = allowed(0, around.re, products.width);
        let shared =
            |at: usize, count: usize, most: usize| (at + 1).min(count - at).min(most) as f32;
        let widths = Vec::from_iter(
            (0..products.width).map(|x| shared(x, products.width, width.min(other_width))),
        );
        let least = LEAST_OVERLAP * (width.min(other_width) * height.min(other_height)) as f32;
        let (others, mut best) = (Integral::new(moving)?, (around, 0.0));
        let [mut own_squares, mut scores] = [(); 2].map(|()| vec![0.0; products.width]);
        for y in allowed(1, around.im, products.height) {
            let rows = shared(y, products.height, height.min(other_height));
            let top = cpu.vectorized(
                #[inline(always)]
                || {
                    let (own_first, first) =
                        ((height - 1).saturating_sub(y), y.saturating_sub(height - 1));
                    self.squares.sliding(
                        own_first..own_first + rows as usize,
                        other_width,
                        &mut own_squares,
                    );
                    own_squares.reverse();
                    others.sliding(first..first + rows as usize, width, &mut scores);
                    let terms =
                        own_squares.iter().zip(&widths).zip(&products.values[y * products.width..]);
                    for (score, ((own, width), product)) in scores.iter_mut().zip(terms) {
                        // Where both are nearly flat, the floor keeps rounding errors from correlating.
                        let (pixels, squares) = (rows * width, own.max(0.1) * score.max(0.1));
                        *score = if pixels < least {
                            0.0
                        } else {
                            product.max(0.0) * (pixels / squares).sqrt()
                        };
                    }
                    f32::from_bits(
                        scores[columns.clone()]
                            .iter()
                            .map(|score| score.abs().to_bits())
                            .max()
                            .unwrap_or(0),
                    )
                },
            );
            if f64::from(top) > best.1 {
                let x = columns.clone().find(|&x| scores[x] == top).unwrap_or(columns.start);
                best = (
                    Point::new(x as f64 + 1.0 - width as f64, y as f64 + 1.0 - height as f64),
                    top.into(),
                );
            }
        }
        Ok(best)
    }
}

/// What is kept of one reference from picture to picture.
#[derive(Default)]
pub(super) struct Search {
    /// For each level that has been searched.
    correlators: Vec<Option<Correlator>>,
}

impl Search {
    /// The best shift of at most `reach`.
    pub async fn shift(&mut self, pair: Pair<'_>, reach: f64, device: &Device) -> Result<Found> {
        let shifts = |level: usize| -> usize {
            shifts_between(pair.reference[level].sides, pair.moving[level].sides).iter().product()
        };
        let finest_with = |most| {
            (0..pair.levels()).find(|&level| shifts(level) <= most).unwrap_or(pair.levels() - 1)
        };
        let usual = finest_with(USUAL_SHIFTS);
        let mut best = Found {
            level: usual,
            warp: Warp { linear: Point::ONE, offset: Point::ZERO },
            significance: 0.0,
        };
        self.correlators.resize_with(pair.reference.len(), || None);
        for level in (usual..pair.levels()).chain((finest_with(MOST_SHIFTS)..usual).rev()) {
            let (reference, moving, factor) =
                (&pair.reference[level], &pair.moving[level], f64::from(1 << level));
            let correlator = match self.correlators[level].take() {
                Some(known) if known.moving_sides == moving.sides => known,
                _ => Correlator::new(reference, moving.sides)?,
            };
            let correlator = self.correlators[level].insert(correlator);
            let products = match products_on_gpu(device, reference, moving).await? {
                Some(products) => products,
                None => correlator.products(pair.cpu, moving)?,
            };
            let (shift, significance) =
                correlator.best(pair.cpu, moving, &products, Point::ZERO, reach / factor)?;
            if significance > best.significance {
                best = Found {
                    level,
                    warp: Warp { linear: Point::ONE, offset: shift * factor },
                    significance,
                };
            }
            if best.significance > SURE {
                break;
            }
        }
        Ok(best)
    }
}

/// `None` unless the device gives such a correlation to a GPU.
async fn products_on_gpu(
    device: &Device,
    reference: &Plane,
    moving: &Plane,
) -> Result<Option<Surface>> {
    #[cfg(feature = "gpu")]
    let has_gpu = device
        .gpu_for(upsweep::runtime::cost::Job::CORRELATE, moving.values.len())
        .await?
        .is_some();
    #[cfg(not(feature = "gpu"))]
    let has_gpu = false;
    if !has_gpu {
        return Ok(None);
    }
    let [mask, base] =
        [reference, moving].map(|plane| collect(plane.values.iter().copied().map(or_zero)));
    let (mask, base, size_of) =
        (mask?, base?, |plane: &Plane| Size::new(plane.sides[0], plane.sides[1], 1));
    let (mask, base) =
        (Picture::trusted(&mask, size_of(reference)), Picture::trusted(&base, size_of(moving)));
    correlate_async(device, base, mask, Extent::Full).await.map(Some)
}

/// The best few warps of any turn, and of any scale that the model allows. Each moves the reference's centre by at most
/// `reach`.
pub(super) fn turns(pair: Pair, reach: f64) -> Result<Vec<Found>> {
    let pixels =
        |level: usize| pair.reference[level].values.len().min(pair.moving[level].values.len());
    let level = (0..pair.levels())
        .find(|&level| pixels(level) <= TURNED_PIXELS)
        .unwrap_or(pair.levels() - 1);
    // The smaller picture is the one that is turned.
    let is_swapped = pair.reference[level].values.len() < pair.moving[level].values.len();
    let [fixed, turned] =
        if is_swapped { [pair.moving, pair.reference] } else { [pair.reference, pair.moving] };
    let (fixed, turned, factor) = (&fixed[level], &turned[level], f64::from(1 << level));

    // From one try to the next, the corners move by about three pixels.
    let radius = centre_of(turned.sides).norm().clamp(8.0, 60.0);
    let angles = (TAU * radius / 12.0).ceil() as i32 * 4;
    let scales =
        if pair.model == Model::Rigid { 0 } else { (MOST_SCALE.ln() * radius / 3.5).ceil() as i32 };
    let tries = (-scales..=scales).flat_map(|scale| {
        let scale = MOST_SCALE.powf(f64::from(scale) / f64::from(scales.max(1)));
        (0..angles)
            .map(move |angle| Point::from_polar(scale, TAU * f64::from(angle) / f64::from(angles)))
    });
    let side = turned.sides[0].max(turned.sides[1]).min(4 * radius as usize);
    let correlator = Correlator::new(fixed, [side; 2])?;
    let try_one = |linear: Point| {
        let (middle, mut scratch) = (centre_of([side; 2]), Vec::new());
        let turn = Warp { linear, offset: centre_of(turned.sides) - linear * middle };
        let view = Plane::by_rows(
            pair.cpu,
            [side; 2],
            #[inline(always)]
            |y, row| turn.resample_row(turned, y, row, &mut scratch),
        )?;
        // The shift into the view at which the reference's centre has not moved.
        let still = match is_swapped {
            true => middle - centre_of(turned.sides),
            false => turn.inverse().apply(centre_of(fixed.sides)) - centre_of(fixed.sides),
        };
        // The bound is on the axes of the pictures, which the view may have turned and scaled.
        let reach = 2.0 * MOST_SCALE * reach / factor + 1.0;
        let (shift, significance) = correlator.best(
            pair.cpu,
            &view,
            &correlator.products(pair.cpu, &view)?,
            still,
            reach,
        )?;
        let warp = Warp { linear, offset: turn.apply(shift) }.enlarged(factor);
        Ok(Found { level, warp: if is_swapped { warp.inverse() } else { warp }, significance })
    };
    let mut found =
        Vec::from_iter(tries).into_par_iter().map(try_one).collect::<Result<Vec<_>>>()?;
    found.sort_by(|a, b| b.significance.total_cmp(&a.significance));
    found.truncate(FINALISTS);
    Ok(found)
}
