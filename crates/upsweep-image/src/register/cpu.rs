//! The rounds on the CPU. The WGSL files beside this are its twins.

use std::f32::consts::TAU;

use rayon::prelude::*;
use upsweep::Result;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::check_available;

use super::{Grey, PEAK_WIDTH, Shift, TAPER, WHITENING, transform_sides};
use crate::Surface;
use crate::fft::LONGEST_LINE;
use crate::fft::cpu::{Complex, Fft};
use crate::subpixel::subpixel_peak;

/// A round that moves the result by less than this is the last.
const SETTLED: f32 = 0.004;

pub(super) struct Reference {
    cpu: Cpu,
    fft: Fft,
    sharp: Grey,
    /// For the first round.
    spectrum: Vec<Complex>,
    /// Of each frequency: for the first round, and for later ones.
    weights: [Vec<f32>; 2],
}

/// In radians a pixel.
fn frequency(index: usize, length: usize) -> f32 {
    TAU * (index as f32 - if 2 * index >= length { length as f32 } else { 0.0 }) / length as f32
}

impl Reference {
    pub fn new(cpu: Cpu, reference: &Grey) -> Result<Self> {
        let (fft, sharp) =
            (Fft::new(transform_sides(reference.sides, LONGEST_LINE)), reference.sharpened()?);
        let ([width, height], floor) =
            (fft.sides, (2.0 * TAU / fft.sides[0].max(fft.sides[1]) as f32).powi(2));
        check_available(8 * fft.columns() * height)?;
        let weights = [WHITENING[0], WHITENING[1]].map(|whitening| {
            let weight = |index: usize| {
                let square = frequency(index / height, width).powi(2)
                    + frequency(index % height, height).powi(2);
                (-0.5 * PEAK_WIDTH * PEAK_WIDTH * square
                    + (whitening - 1.0) * (square + floor).ln())
                .exp()
            };
            (0..fft.columns() * height).into_par_iter().map(weight).collect()
        });
        let spectrum = faded_spectrum(&fft, &sharp, [0.0; 2], false)?;
        Ok(Self { cpu, fft, sharp, spectrum, weights })
    }

    pub fn register(&self, moving: &Grey) -> Result<Shift> {
        let (moving, mut shift) = (moving.sharpened()?, Shift::default());
        for (round, whitening) in WHITENING.into_iter().enumerate() {
            let so_far = [shift.dx, shift.dy];
            let own = (round > 0)
                .then(|| faded_spectrum(&self.fft, &self.sharp, so_far, false))
                .transpose()?;
            let mut spectrum = faded_spectrum(&self.fft, &moving, so_far, true)?;
            let total = self.multiply(
                &mut spectrum,
                own.as_ref().unwrap_or(&self.spectrum),
                so_far,
                whitening,
            );
            let mut surface = Surface::zeroed(self.fft.sides)?;
            self.fft.rows_back(
                &spectrum,
                &mut surface.values.chunks_mut(surface.width).collect::<Vec<_>>(),
            );

            let (offset, height) = peak(&surface);
            let [dx, dy] = [0, 1].map(|axis| {
                let most = (self.sharp.sides[axis] - 1) as f32;
                (so_far[axis] + offset[axis]).clamp(-most, most)
            });
            shift = Shift {
                dx,
                dy,
                score: if total > 0.0 { (height / total).clamp(0.0, 1.0) } else { 0.0 },
            };
            if round > 0 && offset.iter().all(|offset| offset.abs() < SETTLED) {
                break;
            }
        }
        Ok(shift)
    }

    /// Leaves the weighted product with its columns taken back, and gives the height of a perfect peak.
    fn multiply(
        &self,
        spectrum: &mut [Complex],
        reference: &[Complex],
        so_far: [f32; 2],
        whitening: f32,
    ) -> f32 {
        let ([width, height], is_first) = (self.fft.sides, whitening == WHITENING[0]);
        let ramp = |axis: usize, index| {
            Complex::cis(
                frequency(index, self.fft.sides[axis]) * (so_far[axis] - so_far[axis].round()),
            )
        };
        let down: Vec<_> = (0..height).map(|y| ramp(1, y)).collect();
        let buffers = || (vec![0.0; height], self.fft.column_scratch());
        let totals = spectrum.par_chunks_mut(height).enumerate().map_init(
            buffers,
            |(sizes, scratch), (x, column)| {
                let (reference, weights) = (
                    &reference[x * height..][..height],
                    &self.weights[usize::from(!is_first)][x * height..][..height],
                );
                let (across, column, down, sizes) =
                    (ramp(0, x), &mut column[..height], &down[..height], &mut sizes[..height]);
                self.cpu.vectorized(
                    #[inline(always)]
                    || {
                        for y in 0..height {
                            let product = column[y] * reference[y].conj();
                            let size = product.norm_sqr().max(f32::MIN_POSITIVE).sqrt();
                            let gain = weights[y]
                                / if is_first { size.sqrt() } else { size.sqrt().sqrt() };
                            (column[y], sizes[y]) =
                                (product * gain * down[y] * across, size * gain);
                        }
                    },
                );
                self.fft.columns_back(column, scratch);
                // All but two columns stand for their mirror images too.
                sizes.iter().sum::<f32>() * if x == 0 || 2 * x == width { 1.0 } else { 2.0 }
            },
        );
        totals.collect::<Vec<_>>().iter().sum()
    }
}

/// The spectrum of the part of a picture that the two share at `shift`, faded out at its edges.
fn faded_spectrum(
    fft: &Fft,
    picture: &Grey,
    shift: [f32; 2],
    is_moving: bool,
) -> Result<Vec<Complex>> {
    let [across, down] = [0, 1].map(|axis| {
        let (side, shift) = (picture.sides[axis], shift[axis]);
        let (start, len) = ((-shift).max(0.0) - 0.5, side as f32 - shift.abs());
        let own_shift = if is_moving { shift } else { 0.0 };
        let first = start.ceil() as isize + own_shift.round() as isize;
        let taps = (first..).take(fft.sides[axis]).map(|at| {
            let inward = at as f32 - own_shift - start;
            let share = (inward.min(len - inward) / (TAPER * len)).clamp(0.0, 1.0);
            (at.clamp(0, side as isize - 1) as usize, share * share * (3.0 - 2.0 * share))
        });
        taps.collect::<Vec<_>>()
    });
    let rows = down.iter().rposition(|&(_, weight)| weight > 0.0).map_or(1, |last| last + 1);
    fft.spectrum(rows, &|y, line| {
        let (row, own_weight) = (&picture.samples[down[y].0 * picture.sides[0]..], down[y].1);
        line.iter_mut()
            .zip(&across)
            .for_each(|(value, &(x, weight))| *value = row[x] * weight * own_weight);
    })
}

/// Where the highest peak of a surface that wraps is, and about how high. Its shape is near a Gaussian's.
fn peak(surface: &Surface) -> ([f32; 2], f32) {
    let Surface { width, height, ref values } = *surface;
    let top = (0..values.len())
        .fold(0, |top, index| if values[index] > values[top] { index } else { top });
    let around = |at: usize, len: usize| [len - 1, 0, 1].map(|step| (at + step) % len);
    let logs = around(top / width, height).map(|y| {
        around(top % width, width)
            .map(|x| (values[y * width + x] / values[top].max(f32::MIN_POSITIVE)).max(1e-3).ln())
    });
    let (offset, place) = (subpixel_peak(logs, 1.0), [top % width, top / width]);
    let signed = |axis: usize, len: usize| {
        ((place[axis] + len / 2) % len) as f32 - (len / 2) as f32 + offset[axis]
    };
    ([signed(0, width), signed(1, height)], values[top])
}
