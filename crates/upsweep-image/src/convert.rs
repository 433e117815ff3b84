//! Conversions on the CPU. `convert.wesl` is their twin.

use rayon::prelude::*;
use upsweep::runtime::blocking::checkpoint;
use upsweep::{Error, Result};

use crate::affine::{Affine, PRECISION};
use crate::{Format, Frame, Plane, Siting};

/// How a component's samples lie along one axis.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spacing {
    Whole,
    HalvedBetween,
    HalvedOnEven,
}

/// Places along an axis, with weights that add up to 4. Some may be past its end.
type Taps = [(usize, i32); 3];

impl Spacing {
    pub fn of(format: &Format, component: usize) -> [Self; 2] {
        let siting = format.colour.siting;
        let ([across, down], spacing) =
            (format.layout.subsampling(component), |halved, on_even| match (halved, on_even) {
                (0, _) => Self::Whole,
                (_, false) => Self::HalvedBetween,
                (_, true) => Self::HalvedOnEven,
            });
        [spacing(across, siting != Siting::Centre), spacing(down, siting == Siting::TopLeft)]
    }

    /// The samples that a pixel lies between.
    fn around_pixel(self, at: usize) -> Taps {
        let (near, far) =
            (at / 2, if at % 2 == 1 { at / 2 + 1 } else { (at / 2).saturating_sub(1) });
        match self {
            Self::Whole => [(at, 4), (at, 0), (at, 0)],
            Self::HalvedBetween => [(near, 3), (far, 1), (at, 0)],
            Self::HalvedOnEven => [(near, 2), (at.div_ceil(2), 2), (at, 0)],
        }
    }

    /// The pixels that a sample covers.
    fn under_sample(self, at: usize) -> Taps {
        match self {
            Self::Whole => [(at, 4), (at, 0), (at, 0)],
            Self::HalvedBetween => [(2 * at, 2), (2 * at + 1, 2), (at, 0)],
            Self::HalvedOnEven => [((2 * at).saturating_sub(1), 1), (2 * at, 2), (2 * at + 1, 1)],
        }
    }
}

/// Filters rows down, and then the sum across, into `width` values.
fn filter(
    rows: Taps,
    row: impl Fn(usize) -> Vec<i32>,
    across: impl Fn(usize) -> Taps,
    width: usize,
) -> Vec<i32> {
    let mut sums = Vec::new();
    for (y, weight) in rows.into_iter().filter(|&(_, weight)| weight > 0) {
        let row = row(y);
        sums.resize(row.len(), 0);
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
    }
    let tap = |(x, weight): (usize, i32)| weight * sums[x.min(sums.len() - 1)];
    (0..width).map(|x| (across(x).map(tap).iter().sum::<i32>() + 8) >> 4).collect()
}

impl Frame {
    /// The same picture in another layout, depth, range or matrix. The size must be the same.
    ///
    /// Chroma is resampled linearly, by its siting. Alpha is dropped, or made opaque. Between
    /// [`crate::Layout::Nv12`] and [`crate::Layout::Yuv420`], the samples only move.
    pub fn convert(&self, format: Format) -> Result<Frame> {
        let own = self.format();
        format.check()?;
        if (own.width, own.height) != (format.width, format.height) {
            return Err(Error::invalid("size", "a conversion keeps the size of its frame"));
        }
        let Affine(affine) = Affine::between(&own, &format)?;
        let mut target = Frame::zeroed(format)?;
        let planes: Vec<_> = format.planes().collect();
        let mut rest = target.bytes_mut();
        for (first, plane) in planes.iter().enumerate() {
            let (beside, size) = (format.layout.beside(first), format.sample_len());
            let row_len = plane.width * plane.step * size;
            let len = if beside.start == first { row_len * plane.height } else { 0 };
            let rows = rest.split_off_mut(..len).unwrap_or_default().par_chunks_mut(row_len);
            rows.enumerate().for_each(|(y, row)| {
                checkpoint();
                for component in beside.clone() {
                    let samples = self.target_row(&format, component, plane, affine[component], y);
                    let places = row.chunks_mut(size).skip(component - first).step_by(plane.step);
                    for (place, sample) in places.zip(samples) {
                        place
                            .iter_mut()
                            .zip(sample.to_le_bytes())
                            .for_each(|(to, byte)| *to = byte);
                    }
                }
            });
        }
        Ok(target)
    }

    fn target_row(
        &self,
        format: &Format,
        component: usize,
        plane: &Plane,
        terms: [i32; 5],
        y: usize,
    ) -> Vec<i32> {
        let mut sums = vec![terms[4]; plane.width];
        for (source, factor) in
            self.format().planes().enumerate().zip(terms).filter(|&(_, factor)| factor != 0)
        {
            let row = self.resampled_row(source, Spacing::of(format, component), plane.width, y);
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * (value - 32768));
        }
        let (shift, largest) = (PRECISION + 16 - format.depth, (1 << format.depth) - 1);
        sums.into_iter().map(|sum| (sum >> shift).clamp(0, largest)).collect()
    }

    /// One component at the places of another spacing, shifted up to 16 bits.
    fn resampled_row(
        &self,
        (component, plane): (usize, Plane),
        wanted: [Spacing; 2],
        width: usize,
        y: usize,
    ) -> Vec<i32> {
        let format = self.format();
        let own = Spacing::of(&format, component);
        let stored = |y: usize| {
            let sample = |x| i32::from(self.sample(plane.index(x, y.min(plane.height - 1))));
            (0..plane.width).map(|x| sample(x) << (16 - format.depth)).collect()
        };
        if own == wanted {
            return stored(y);
        }
        let pixels = |y: usize| {
            let rows = own[1].around_pixel(y.min(format.height as usize - 1));
            filter(rows, stored, |x| own[0].around_pixel(x), format.width as usize)
        };
        filter(wanted[1].under_sample(y), pixels, |x| wanted[0].under_sample(x), width)
    }
}
