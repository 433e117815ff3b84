use std::sync::Arc;

use upsweep::runtime::memory::collect;
use upsweep::{Error, Result};

use super::method::Moments;
use super::outline::{Outline, differs_only_at_soft_edges};
use crate::{Intensity, Picture, Size};

/// The most pixels across or down a template.
pub const MAX_TEMPLATE_SIDE: usize = 4096;

/// What to look for, and which of its pixels count. Clones are cheap.
#[derive(Clone)]
pub struct Template(pub(super) Arc<Prepared>);

pub(super) struct Prepared {
    pub size: Size,
    pub counts: Vec<bool>,
    /// How many pixels count.
    pub area: usize,
    pub moments: Moments,
    /// The samples less their channel's mean, scaled so that their squares add up to 1. They are 0 where a
    /// pixel does not count, and throughout a flat template.
    pub weights: Vec<f32>,
    /// If it is of one colour, and some pixels do not count.
    pub outline: Option<Outline>,
}

/// A corner of the pixels that count. The sum over those is that of `sign` × all above and left of each corner.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub x: usize,
    pub y: usize,
    pub sign: i32,
}

impl Template {
    /// Checks that a template may have this size, before its samples are at hand.
    pub fn check_size(size: Size) -> Result<()> {
        let Size { width, height, .. } = size;
        if width.max(height) > MAX_TEMPLATE_SIDE {
            let fault =
                format!("{width}x{height} is above the limit of {MAX_TEMPLATE_SIDE} a side");
            return Err(Error::invalid("template", fault));
        }
        size.check_as("template")
    }

    /// All its pixels count.
    pub fn new<T: Intensity>(picture: Picture<T>) -> Result<Self> {
        let size @ Size { width, height, .. } = picture.size();
        Self::check_size(size)?;
        Self::masked(picture, &collect(std::iter::repeat_n(true, width * height))?)
    }

    /// Only the pixels where `mask` is true count.
    pub fn masked<T: Intensity>(picture: Picture<T>, mask: &[bool]) -> Result<Self> {
        Self::with_opacity(picture, mask, &|pixel| f32::from(mask[pixel]))
    }

    fn with_opacity<T: Intensity>(
        picture: Picture<T>,
        mask: &[bool],
        opacity: &dyn Fn(usize) -> f32,
    ) -> Result<Self> {
        let size @ Size { width, height, channels } = picture.size();
        Self::check_size(size)?;
        if mask.len() != width * height {
            return Err(Error::invalid(
                "mask",
                format!("it has {} pixels, and the template {width}x{height}", mask.len()),
            ));
        }
        let pixels = || picture.samples().chunks(channels).zip(mask).filter(|(_, counts)| **counts);
        let (first, _) = pixels()
            .next()
            .ok_or_else(|| Error::invalid("mask", "it is empty: no pixel counts"))?;
        let (area, wide) = (pixels().count(), |sample: T| f64::from(sample.into()));

        // Sums from the first pixel are exactly 0 for a flat template.
        let mut means = [0.0; 4];
        for (channel, mean) in means[..channels].iter_mut().enumerate() {
            let sum: f64 =
                pixels().map(|(pixel, _)| wide(pixel[channel]) - wide(first[channel])).sum();
            *mean = wide(first[channel]) + sum / area as f64;
        }
        let deviations = || {
            picture.samples().chunks(channels).zip(mask).flat_map(|(pixel, &counts)| {
                pixel
                    .iter()
                    .zip(means)
                    .map(move |(&sample, mean)| if counts { wide(sample) - mean } else { 0.0 })
            })
        };
        let norm = deviations().map(|deviation| deviation * deviation).sum::<f64>().sqrt();
        let weights = collect(
            deviations().map(|deviation| (deviation / norm.max(f64::MIN_POSITIVE)) as f32),
        )?;
        let moments = Moments { means, spread: norm / (area as f64).sqrt() };
        let has_outline =
            area < mask.len() && (norm == 0.0 || differs_only_at_soft_edges(picture, opacity));
        Ok(Self(Arc::new(Prepared {
            outline: has_outline.then(|| Outline::new(picture, opacity)).transpose()?,
            size,
            counts: collect(mask.iter().copied())?,
            area,
            moments,
            weights,
        })))
    }

    /// The last of 2 or 4 channels is alpha. The pixels where it is not 0 count, and the template has one
    /// channel less.
    pub fn masked_by_alpha<T: Intensity>(picture: Picture<T>) -> Result<Self> {
        let size @ Size { channels, .. } = picture.size();
        Self::check_size(size)?;
        if !channels.is_multiple_of(2) {
            return Err(Error::invalid(
                "template",
                format!("with {channels} channels, it has no alpha"),
            ));
        }
        let pixels = picture.samples().chunks(channels);
        let mask = collect(pixels.clone().map(|pixel| pixel[channels - 1].into() != 0.0))?;
        let colours = collect(pixels.flat_map(|pixel| &pixel[..channels - 1]).copied())?;
        let alpha = |pixel: usize| picture.samples()[(pixel + 1) * channels - 1].into();
        Self::with_opacity(
            Picture::trusted(&colours, Size { channels: channels - 1, ..size }),
            &mask,
            &alpha,
        )
    }

    /// Its sides, and the channels that a picture must have.
    pub fn size(&self) -> Size {
        self.0.size
    }
}

impl Prepared {
    /// How many places it has in a picture, across and down.
    pub fn places_in(&self, picture: Size) -> Result<[usize; 2]> {
        picture.check_as("picture")?;
        self.size.check_channels("template", picture)?;
        self.size.places_in("template", picture)
    }

    /// The pixels that count, in reading order.
    pub fn pixels(&self) -> impl Iterator<Item = [usize; 2]> {
        let counted = (0..self.counts.len()).filter(|&index| self.counts[index]);
        counted.map(|index| [index % self.size.width, index / self.size.width])
    }

    /// A rectangle has four.
    pub fn corners(&self) -> Result<Vec<Corner>> {
        let Size { width, height, .. } = self.size;
        let counts =
            |x: usize, y: usize| i32::from(x < width && y < height && self.counts[y * width + x]);
        let corner = |x: usize, y: usize| {
            let (left, above) = (x.wrapping_sub(1), y.wrapping_sub(1));
            Corner {
                x,
                y,
                sign: counts(left, above) - counts(x, above) - counts(left, y) + counts(x, y),
            }
        };
        let all = (0..=height).flat_map(|y| (0..=width).map(move |x| corner(x, y)));
        collect(all.filter(|corner| corner.sign != 0))
    }
}

impl std::fmt::Debug for Template {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Template").field("size", &self.0.size).finish_non_exhaustive()
    }
}
