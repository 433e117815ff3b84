//! An icon of one colour on a transparent ground is flat under its mask, and all that it says is its outline.
//!
//! Wherever the icon is, the picture has its colour inside the outline and other colours around it. So the picture's
//! distance from that colour is matched against how transparent the template is. That holds on any ground.

use upsweep::Result;
use upsweep::runtime::memory::collect;

use super::Template;
use crate::{Intensity, Picture, Size};

#[derive(Clone)]
pub(super) struct Outline {
    pub colour: [f32; 4],
    /// It has one channel, and all its pixels count.
    pub transparency: Template,
}

/// The most that soft edges may differ from an icon's colour, in the root mean square, as a share of white.
const EDGE_SLACK: f32 = 0.04;
/// How far a resampling filter rings inside an edge, in pixels.
const EDGE_WIDTH: usize = 3;

/// The mean of each channel, weighted by opacity.
fn colour_of<T: Intensity>(icon: Picture<T>, opacity: &dyn Fn(usize) -> f32) -> [f32; 4] {
    let (mut sums, mut weight) = ([0.0; 4], 0.0);
    for (at, pixel) in icon.samples().chunks(icon.size().channels).enumerate() {
        weight += f64::from(opacity(at));
        for (sum, &sample) in sums.iter_mut().zip(pixel) {
            *sum += f64::from(opacity(at)) * f64::from(sample.into());
        }
    }
    sums.map(|sum| (sum / weight) as f32)
}

/// Editors resample with the colours multiplied by alpha. So an icon of one colour is saved with slightly different ones
/// along its edges, where that product was rounded or the filter rang.
pub(super) fn differs_only_at_soft_edges<T: Intensity>(
    icon: Picture<T>,
    opacity: &dyn Fn(usize) -> f32,
) -> bool {
    let (Size { width, height, channels }, colour) = (icon.size(), colour_of(icon, opacity));
    let pixels = || icon.samples().chunks(channels).enumerate();
    let opaque = pixels().map(|(at, _)| opacity(at)).fold(0.0, f32::max);
    let (mut squares, mut weight, mut is_soft) = (0.0, 0.0, false);
    for (at, pixel) in pixels() {
        let share = opacity(at) / opaque;
        let away = pixel.iter().zip(colour).map(|(&sample, own)| (sample.into() - own) / opaque);
        squares += f64::from(share * away.map(|away| away * away).sum::<f32>());
        weight += f64::from(share) * channels as f64;
        is_soft |= share > 0.0 && share < 1.0;
    }
    let near = |at: usize, len: usize| at.saturating_sub(EDGE_WIDTH)..len.min(at + EDGE_WIDTH + 1);
    let is_inside = |at: usize| {
        near(at / width, height)
            .all(|y| near(at % width, width).all(|x| opacity(y * width + x) == opaque))
    };
    let mut inside = pixels()
        .filter(|&(at, _)| is_inside(at))
        .map(|(_, pixel)| pixel.iter().map(|&sample| sample.into()));
    is_soft
        && squares <= f64::from(EDGE_SLACK * EDGE_SLACK) * weight
        && inside.next().is_none_or(|first| inside.all(|pixel| pixel.eq(first.clone())))
}

impl Outline {
    pub fn new<T: Intensity>(icon: Picture<T>, opacity: &dyn Fn(usize) -> f32) -> Result<Self> {
        let size = Size { channels: 1, ..icon.size() };
        let transparency = collect((0..size.samples()).map(|at| -opacity(at)))?;
        let transparency = Template::new(Picture::trusted(&transparency, size))?;
        Ok(Self { colour: colour_of(icon, opacity), transparency })
    }

    /// The mean over the channels, for each pixel.
    pub fn distances<T: Intensity>(&self, picture: Picture<T>) -> Result<Vec<f32>> {
        let share = 0.5 / picture.size().channels as f32;
        let distance = |pixel: &[T]| {
            pixel
                .iter()
                .zip(self.colour)
                .map(|(&sample, own)| (sample.into() - own).abs() * share)
                .sum()
        };
        collect(picture.samples().chunks(picture.size().channels).map(distance))
    }
}
