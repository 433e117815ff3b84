//! The sums over the windows of one tile by Fourier transforms, for a mask with too many corners to slide.
//!
//! A variance is the difference of two such sums, so the transforms are in f64. The mask is real, so each complex
//! transform takes two planes at once.

use std::sync::Arc;

use rustfft::num_complex::Complex64 as Complex;
use rustfft::{Fft, FftPlanner};
use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::memory::allocate;

use super::template::Prepared;
use super::windows::Planes;
use crate::fft::lengths;

pub(super) struct SpectralSums {
    sides: [usize; 2],
    /// For rows and for columns. An inverse transform is a forward one of the conjugate.
    ffts: [Arc<dyn Fft<f64>>; 2],
    /// The mask's spectrum, by columns, scaled so that a transform there and back changes nothing.
    spectrum: Vec<Complex>,
}

impl SpectralSums {
    /// For tiles of at most so many places.
    pub fn new(template: &Prepared, places: [usize; 2]) -> Result<Self> {
        let sides = [0, 1].map(|axis| {
            let least = places[axis] + template.size.sides()[axis] - 1;
            lengths(&[1, 3, 5, 9], 2 * least + 8)
                .into_iter()
                .find(|&length| length >= least)
                .unwrap_or(least)
        });
        let mut planner = FftPlanner::new();
        let mut own = Self {
            sides,
            ffts: sides.map(|side| planner.plan_fft_forward(side)),
            spectrum: Vec::new(),
        };
        let [mut mask, mut spectrum] =
            [allocate(sides[0] * sides[1])?, allocate(sides[0] * sides[1])?];
        let weight = Complex::from(1.0 / mask.len() as f64);
        template.pixels().for_each(|[x, y]| mask[y * sides[0] + x] = weight);
        own.transform(&mut mask, &mut spectrum, 0);
        own.spectrum = spectrum;
        Ok(own)
    }

    /// Transforms the lines of `from`, which lie along this axis, and then those across them, into `to`.
    fn transform(&self, from: &mut [Complex], to: &mut [Complex], axis: usize) {
        const BLOCK: usize = 8;
        let (len, count) = (self.sides[axis], self.sides[1 - axis]);
        self.ffts[axis].process(from);
        for (first, block) in (0..).step_by(BLOCK).zip(to.chunks_mut(BLOCK * count)) {
            checkpoint();
            for (at, line) in from.chunks(len).enumerate() {
                block
                    .chunks_mut(count)
                    .zip(&line[first..])
                    .for_each(|(across, &value)| across[at] = value);
            }
        }
        self.ffts[1 - axis].process(to);
    }

    /// For each row of places, a line of the sums of squares, and then one of sums for each channel. All are less the DC
    /// offsets. Those of integers are rounded, which makes them exact.
    pub fn of(
        &self,
        planes: &Planes,
        [across, down]: [usize; 2],
        is_whole: bool,
    ) -> Result<Vec<f64>> {
        let (lines, width) = (1 + planes.size.channels, self.sides[0]);
        let mut sums = allocate(lines * across * down)?;
        let [mut values, mut spectrum] =
            [allocate::<Complex>(self.spectrum.len())?, allocate(self.spectrum.len())?];
        // Samples are scaled up to their squares, whose rounding errors would otherwise swamp them.
        let gain = (planes.squares / planes.size.samples() as f64).sqrt().max(f64::MIN_POSITIVE);
        for first in (0..lines).step_by(2) {
            values.fill(Complex::ZERO);
            for (y, row) in values.chunks_mut(width).take(planes.size.height).enumerate() {
                for channel in 0..planes.size.channels {
                    let is_in = |line: usize| f64::from(u8::from(line == channel + 1)) * gain;
                    let (of_squares, of_samples) = (
                        f64::from(u8::from(first == 0)),
                        Complex::new(is_in(first), is_in(first + 1)),
                    );
                    for (value, &sample) in row.iter_mut().zip(planes.row(channel, y)) {
                        let step = f64::from(sample) - f64::from(planes.dc_offsets[channel]);
                        *value += (of_samples + of_squares * step) * step;
                    }
                }
            }
            self.transform(&mut values, &mut spectrum, 0);
            spectrum
                .iter_mut()
                .zip(&self.spectrum)
                .for_each(|(value, mask)| *value = value.conj() * mask);
            self.transform(&mut spectrum, &mut values, 1);
            for (row, sums) in values.chunks(width).zip(sums.chunks_mut(lines * across)) {
                for (line, sums) in (first..).zip(sums[first * across..].chunks_mut(across).take(2))
                {
                    let scale = if line == 0 { 1.0 } else { 1.0 / gain };
                    // Adding and taking off 1.5 × 2^52 rounds, in a form that every CPU's vectors have.
                    let rounder = if is_whole { (3_u64 << 51) as f64 } else { 0.0 };
                    for (sum, value) in sums.iter_mut().zip(row) {
                        *sum = if line == first { value.re } else { -value.im } * scale + rounder
                            - rounder;
                    }
                }
            }
        }
        Ok(sums)
    }
}
