//! Where each new sample lies among the old ones, and what each of those weighs.

use std::f64::consts::PI;

use upsweep::Result;

use super::{Filter, Method};
use crate::convert::Spacing;
use crate::{Format, Plane};

/// One axis of a plane. Sample `i` covers `i..i + 1`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub from: usize,
    pub to: usize,
    /// What the new samples cover. Sited or odd chroma reaches past the old ones, which are then mirrored.
    pub start: f64,
    pub extent: f64,
}

impl Axis {
    pub fn scale(&self) -> f64 {
        self.extent / self.to as f64
    }

    fn is_reduced_by(&self, factor: usize) -> bool {
        self.from == factor * self.to && self.start == 0.0 && self.extent == self.from as f64
    }

    /// The mirrored samples before and after the old ones.
    pub fn margins(&self) -> [usize; 2] {
        [-self.start, self.start + self.extent - self.from as f64]
            .map(|past| past.max(0.0).ceil() as usize)
    }

    /// The old sample at a place that counts from the first margin.
    pub fn mirrored(&self, at: usize) -> usize {
        let at =
            (at as isize - self.margins()[0] as isize).rem_euclid(2 * self.from as isize) as usize;
        at.min(2 * self.from - 1 - at)
    }

    pub fn nearest(&self, new: usize) -> usize {
        // Rounding must not decide a tie.
        ((self.start + (new as f64 + 0.5) * self.scale() + 1e-9) as usize).min(self.from - 1)
    }

    /// The first old sample that a new one takes from, and the weights from there on. They add up to 1.
    #[cfg(feature = "gpu")]
    pub fn taps(&self, filter: Filter, new: usize) -> (usize, Vec<f32>) {
        if filter == Filter::Nearest || self.is_reduced_by(1) {
            return (self.nearest(new), vec![1.0]);
        }
        let ([before, after], scale) = (self.margins(), self.scale());
        let (centre, stretch) =
            (before as f64 + self.start + (new as f64 + 0.5) * scale, scale.max(1.0));
        let reach = filter.support(scale) * stretch;
        let places = (centre - reach) as usize
            ..((centre + reach).ceil() as usize).min(before + self.from + after);
        let taps = places.map(|at| {
            (self.mirrored(at), filter.weight(scale, (at as f64 + 0.5 - centre) / stretch))
        });
        let taps: Vec<_> = taps.filter(|(_, weight)| weight.abs() > 1e-12).collect();

        let (first, last) = taps
            .iter()
            .fold((usize::MAX, 0), |(first, last), tap| (first.min(tap.0), last.max(tap.0)));
        let (total, mut weights) =
            (taps.iter().map(|tap| tap.1).sum::<f64>(), vec![0.0; last + 1 - first]);
        taps.iter().for_each(|&(at, weight)| weights[at - first] += (weight / total) as f32);
        (first, weights)
    }
}

/// Distances are in samples of whichever side has the larger ones. `scale` is the old samples in a new one.
impl Filter {
    pub(super) fn support(self, scale: f64) -> f64 {
        match self {
            Self::Nearest | Self::Area => (1.0 + scale.min(1.0 / scale)) / 2.0,
            Self::Bilinear => 1.0,
            Self::Lanczos => 3.0,
        }
    }

    pub(super) fn weight(self, scale: f64, distance: f64) -> f64 {
        let (sinc, inside) = (
            |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) },
            self.support(scale) - distance.abs(),
        );
        match self {
            // How much of the smaller sample lies in the larger.
            Self::Nearest | Self::Area => inside.clamp(0.0, scale.min(1.0 / scale)),
            Self::Bilinear => inside.max(0.0),
            Self::Lanczos if inside > 0.0 => sinc(distance) * sinc(distance / 3.0),
            Self::Lanczos => 0.0,
        }
    }
}

/// What colours are weighted by, so that transparent ones do not bleed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Alpha {
    None,
    /// The last component of each pixel.
    Own,
    /// A plane, of which each sample of the part covers 2^n across and down.
    Apart(Plane, [u32; 2]),
}

/// Components that lie side by side, and are resized together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub from: Plane,
    pub to: Plane,
    pub axes: [Axis; 2],
    pub filter: Filter,
    pub depth: u32,
    pub alpha: Alpha,
    /// What a wholly transparent pixel becomes.
    pub neutral: f32,
}

impl Part {
    /// `from` with other sides.
    pub fn target(from: Format, width: u32, height: u32) -> Result<Format> {
        let to = Format { width, height, ..from };
        from.check()?;
        to.check().map(|()| to)
    }

    pub fn all(
        from: &Format,
        to: &Format,
        Method { filter, weighs_by_alpha }: Method,
    ) -> Vec<Self> {
        let (layout, pixels) = (from.layout, [(from.width, to.width), (from.height, to.height)]);
        let is_weighted = weighs_by_alpha
            && layout.has_alpha()
            && filter != Filter::Nearest
            && pixels.iter().any(|(old, new)| old != new);
        let planes = from.planes().zip(to.planes()).enumerate();
        let parts = planes.filter(|&(first, _)| layout.beside(first).start == first).map(
            |(component, (old, new))| {
                let (spacing, sides) = (
                    Spacing::of(from, component),
                    [(old.width, new.width), (old.height, new.height)],
                );
                let axes = [0, 1].map(|axis| {
                    let ((from, to), (old_pixels, new_pixels)) = (sides[axis], pixels[axis]);
                    let extent = to as f64 * f64::from(old_pixels) / f64::from(new_pixels);
                    // Chroma on even pixels is a quarter of a sample off its middle, before and after.
                    let start = if spacing[axis] == Spacing::HalvedOnEven {
                        (1.0 - extent / to as f64) / 4.0
                    } else {
                        0.0
                    };
                    Axis { from, to, start, extent }
                });
                let alpha = match from.planes().last() {
                    _ if is_weighted && old.step > 1 => Alpha::Own,
                    Some(plane) if is_weighted && plane != old => {
                        Alpha::Apart(plane, layout.subsampling(component))
                    }
                    _ => Alpha::None,
                };
                let neutral = if layout.is_yuv() && component > 0 {
                    (1 << (from.depth - 1)) as f32
                } else {
                    0.0
                };
                Self { from: old, to: new, axes, filter, depth: from.depth, alpha, neutral }
            },
        );
        parts.collect()
    }

    pub fn sample_len(&self) -> usize {
        self.depth.div_ceil(8) as usize
    }

    pub fn largest(&self) -> u16 {
        u16::MAX >> (16 - self.depth)
    }

    /// The bytes of a row of `plane`.
    #[cfg(feature = "gpu")]
    pub fn row_len(&self, plane: &Plane) -> usize {
        plane.width * plane.step * self.sample_len()
    }

    /// The bytes of a frame that some rows of `plane` are.
    pub fn bytes_of(&self, plane: &Plane, rows: std::ops::Range<usize>) -> std::ops::Range<usize> {
        let [start, end] = [rows.start, rows.end].map(|y| plane.index(0, y) * self.sample_len());
        start..end
    }

    /// 2 or 4, if each new sample is just the mean of a square of that side.
    pub fn box_side(&self) -> Option<usize> {
        let is_box = |&side: &usize| {
            self.filter == Filter::Area && self.axes.iter().all(|axis| axis.is_reduced_by(side))
        };
        [2, 4].into_iter().find(is_box)
    }
}
