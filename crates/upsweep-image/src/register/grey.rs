use std::borrow::Cow;

use rayon::prelude::*;
use upsweep::Result;
use upsweep::runtime::memory::{allocate, collect};

use crate::{Intensity, Picture, Size};

/// A picture summed over its channels, and scaled so that no power of its spectrum leaves the range of f32.
#[derive(Clone)]
pub(super) struct Grey {
    pub sides: [usize; 2],
    pub samples: Vec<f32>,
}

impl Grey {
    pub fn of<T: Intensity>(picture: Picture<T>) -> Result<Self> {
        let size @ Size { width, height, channels } = picture.size();
        let mut samples = allocate(width * height)?;
        let rows = samples.par_chunks_mut(width).enumerate().map(|(y, row): (_, &mut [f32])| {
            for (sum, pixel) in row.iter_mut().zip(picture.row(y, 0..width).chunks_exact(channels))
            {
                *sum = pixel.iter().map(|&sample| sample.into()).sum();
            }
            row.iter().map(|sum| sum.abs().to_bits()).max().unwrap_or(0)
        });
        // A power of two, which changes no digits.
        const EXPONENT: u32 = 0xff << 23;
        let gain = 1.0 / f32::from_bits(rows.max().unwrap_or(0) & EXPONENT).max(f32::MIN_POSITIVE);
        samples.iter_mut().for_each(|sum| *sum *= gain);
        Ok(Self { sides: size.sides(), samples })
    }

    /// The means of whole boxes of these sides.
    pub fn reduced(&self, steps: [usize; 2]) -> Result<Cow<'_, Self>> {
        if steps == [1; 2] {
            return Ok(Cow::Borrowed(self));
        }
        let (sides, width) = ([0, 1].map(|axis| self.sides[axis] / steps[axis]), self.sides[0]);
        let mut samples = allocate::<f32>(sides[0] * sides[1])?;
        samples.par_chunks_mut(sides[0]).zip(self.samples.par_chunks(width * steps[1])).for_each(
            |(means, rows)| {
                for row in rows.chunks(width) {
                    for (mean, part) in means.iter_mut().zip(row.chunks(steps[0])) {
                        *mean += part.iter().sum::<f32>() / (steps[0] * steps[1]) as f32;
                    }
                }
            },
        );
        Ok(Cow::Owned(Self { sides, samples }))
    }

    pub fn cut(&self, corner: [usize; 2], sides: [usize; 2]) -> Result<Self> {
        let picture = Picture::trusted(&self.samples, Size::new(self.sides[0], self.sides[1], 1));
        Ok(Self { sides, samples: collect(picture.cut(corner, sides)?.iter().copied())? })
    }

    /// Each pixel's distances from its four neighbours. `sharpen.wesl` is its twin.
    pub fn sharpened(&self) -> Result<Self> {
        let ([width, height], mut samples) = (self.sides, allocate(self.samples.len())?);
        samples.par_chunks_mut(width).enumerate().for_each(|(y, row): (_, &mut [f32])| {
            let [above, own, below] = [y.saturating_sub(1), y, (y + 1).min(height - 1)]
                .map(|y| &self.samples[y * width..][..width]);
            for x in 0..width {
                row[x] = (own[x] - above[x]) + (own[x] - below[x]);
            }
            row[1..]
                .iter_mut()
                .zip(own.windows(2))
                .for_each(|(sum, pair)| *sum += pair[1] - pair[0]);
            row.iter_mut().zip(own.windows(2)).for_each(|(sum, pair)| *sum += pair[0] - pair[1]);
        });
        Ok(Self { sides: self.sides, samples })
    }
}
