//! Finds a template that appears at another size.
//!
//! Each scale is first tried in a picture that has been halved for as long as the template keeps about a dozen pixels
//! a side. Scales can then be far apart, and most cost a small part of a whole match. The best places of each level are
//! followed down to the whole picture, where only their surroundings are scored.

use std::ops::RangeInclusive;

use upsweep::runtime::blocking::blocking;
use upsweep::runtime::memory::{allocate, collect};
use upsweep::{Device, Error, Result};

use super::{FindOptions, MatchMethod, Matcher, Place, Template};
use crate::{Intensity, Picture, Size};

/// The scales that may be asked for.
const SCALES: RangeInclusive<f32> = 1.0 / 16.0..=16.0;
/// A template is first tried with at least this many pixels, and this many on its shorter side.
const FEWEST: [f32; 2] = [11.0 * 11.0, 7.0];
/// The places that are followed at first, beyond those that are asked for, and the most that can be asked for.
const SPARE: usize = 5;
const MOST_PLACES: usize = 256;

/// Where a template was found, and at what size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScaledPlace {
    /// Of its top left corner.
    pub place: Place,
    /// Its size in the picture over the template's.
    pub scale: f32,
    /// Its sides in the picture.
    pub size: Size,
}

impl ScaledPlace {
    fn centre(&self) -> [f32; 2] {
        [self.place.x + self.size.width as f32 / 2.0, self.place.y + self.size.height as f32 / 2.0]
    }

    fn overlaps(&self, other: &Self) -> bool {
        let reach =
            |axis: usize| (self.size.sides()[axis] + other.size.sides()[axis]) as f32 / 2.0 - 0.5;
        (0..2).all(|axis| (self.centre()[axis] - other.centre()[axis]).abs() < reach(axis))
    }
}

/// A picture of floats.
struct Level {
    samples: Vec<f32>,
    size: Size,
}

impl Level {
    fn view(&self) -> Picture<'_, f32> {
        Picture::trusted(&self.samples, self.size)
    }

    /// The means of squares of four pixels.
    fn halved(&self) -> Result<Self> {
        let (size, channels) =
            (self.size.with_sides(self.size.sides().map(|side| side / 2)), self.size.channels);
        let mut samples = allocate::<f32>(size.samples())?;
        for (y, means) in samples.chunks_mut((size.width * channels).max(1)).enumerate() {
            let [above, below] = [2 * y, 2 * y + 1]
                .map(|y| self.view().row(y, 0..self.size.width).chunks_exact(2 * channels));
            for (pixel, (above, below)) in means.chunks_mut(channels).zip(above.zip(below)) {
                for (at, mean) in pixel.iter_mut().enumerate() {
                    *mean =
                        (above[at] + above[at + channels] + below[at] + below[at + channels]) / 4.0;
                }
            }
        }
        Ok(Self { samples, size })
    }
}

/// For each of `to` pixels, which of `from` it is made of, with their weights. It averages by area where it shrinks, and
/// interpolates where it grows.
fn weights(from: usize, to: usize) -> Vec<Vec<(usize, f32)>> {
    let ratio = from as f32 / to as f32;
    let of_pixel = |at: usize| {
        let (middle, half) = ((at as f32 + 0.5) * ratio, ratio.max(1.0) / 2.0);
        let (start, end) = ((middle - half).max(0.0), (middle + half).min(from as f32));
        let covered =
            |own: usize| (end.min(own as f32 + 1.0) - start.max(own as f32)) / (end - start);
        (start as usize..end.ceil() as usize).map(|own| (own, covered(own))).collect()
    };
    (0..to).map(of_pixel).collect()
}

/// A pixel counts if most of what it is made of does. It gives `None` if none does.
fn resized(template: &Template, sides: [usize; 2]) -> Result<Option<Template>> {
    let (own, size) = (&*template.0, template.size().with_sides(sides));
    let ([across, down], channels) =
        ([0, 1].map(|axis| weights(own.size.sides()[axis], sides[axis])), size.channels);
    let norm = (own.moments.spread * (own.area as f64).sqrt()) as f32;
    let (mut samples, mut counts) =
        (allocate::<f32>(size.samples())?, allocate(sides[0] * sides[1])?);
    let taps = down.iter().flat_map(|down| across.iter().map(move |across| (down, across)));
    for ((pixel, counts), (down, across)) in samples.chunks_mut(channels).zip(&mut counts).zip(taps)
    {
        let mut covered = 0.0;
        for &(y, row_weight) in down {
            for &(x, weight) in across {
                let (at, weight) = (y * own.size.width + x, row_weight * weight);
                covered += weight * f32::from(own.counts[at]);
                pixel
                    .iter_mut()
                    .zip(&own.weights[at * channels..])
                    .for_each(|(sum, sample)| *sum += weight * sample);
            }
        }
        *counts = covered > 0.7;
        for (sample, mean) in pixel.iter_mut().zip(own.moments.means) {
            *sample = mean as f32 + *sample * norm / covered.max(0.7);
        }
    }
    counts
        .contains(&true)
        .then(|| Template::masked(Picture::trusted(&samples, size), &counts))
        .transpose()
}

/// One search, in which places and scales are those of one level.
struct Search<'a> {
    matcher: &'a Matcher,
    levels: Vec<Level>,
    scales: RangeInclusive<f32>,
}

impl Search<'_> {
    fn sides_at(&self, scale: f32) -> [usize; 2] {
        self.matcher
            .template
            .size()
            .sides()
            .map(|side| (side as f32 * scale).round().max(1.0) as usize)
    }

    /// The `top` places of the template at this scale, in a picture whose corner is at `corner` of its level.
    async fn find(
        &self,
        device: &Device,
        picture: Picture<'_, f32>,
        corner: [usize; 2],
        scale: f32,
        top: usize,
    ) -> Result<Vec<ScaledPlace>> {
        let size = picture.size().with_sides(self.sides_at(scale));
        let fits =
            size.places_in("template", picture.size()).and(Template::check_size(size)).is_ok();
        let Some(template) =
            fits.then(|| resized(&self.matcher.template, size.sides())).transpose()?.flatten()
        else {
            return Ok(Vec::new());
        };
        let places = Matcher::of_samples(device, &template, self.matcher.method)
            .search(picture, FindOptions::new().top(top))
            .await?;
        let [left, top] = corner.map(|at| at as u32);
        let moved = |Place { column, row, x, y, score }| Place {
            column: column + left,
            row: row + top,
            x: x + left as f32,
            y: y + top as f32,
            score,
        };
        Ok(places
            .into_iter()
            .map(|place| ScaledPlace { place: moved(place), scale, size })
            .collect())
    }

    /// The best place within three pixels of `centre`.
    async fn find_near(
        &self,
        level: usize,
        centre: [f32; 2],
        scale: f32,
    ) -> Result<Option<ScaledPlace>> {
        let (picture, own) = (self.levels[level].view(), self.sides_at(scale));
        let sides = [0, 1].map(|axis| (own[axis] + 6).min(picture.size().sides()[axis]));
        let corner = [0, 1].map(|axis| {
            ((centre[axis] - sides[axis] as f32 / 2.0).round() as usize)
                .min(picture.size().sides()[axis] - sides[axis])
        });
        let part = picture.cut(corner, sides)?;
        let part = Picture::trusted(&part, picture.size().with_sides(sides));
        Ok(self.find(&Device::cpu(), part, corner, scale, 1).await?.pop())
    }

    /// Changes the scale a pixel at a time, either way, for as long as the score improves.
    async fn climb(
        &self,
        level: usize,
        centre: [f32; 2],
        scale: f32,
    ) -> Result<Option<ScaledPlace>> {
        let Some(mut best) = self.find_near(level, centre, scale).await? else { return Ok(None) };
        let Size { width, height, .. } = self.matcher.template.size();
        let (longer, factor) = (width.max(height) as f32, (1 << level) as f32);
        let allowed =
            self.scales.start() / factor - 0.5 / longer..=self.scales.end() / factor + 0.5 / longer;
        best.scale = (scale * longer).round() / longer;
        for step in [1.0 / longer, -1.0 / longer] {
            while allowed.contains(&(best.scale + step))
                && let Some(next) = self.find_near(level, best.centre(), best.scale + step).await?
                && self.merit(&next) > self.merit(&best)
            {
                best = next;
            }
        }
        Ok(Some(best))
    }

    fn merit(&self, found: &ScaledPlace) -> f32 {
        found.place.score * self.matcher.method.sign()
    }

    /// The best, of which none overlaps a better one.
    fn best_of(&self, mut found: Vec<ScaledPlace>, top: usize) -> Vec<ScaledPlace> {
        found.sort_by(|a, b| self.merit(b).total_cmp(&self.merit(a)));
        found.into_iter().fold(Vec::new(), |mut kept, own| {
            if kept.len() < top && !kept.iter().any(|better| own.overlaps(better)) {
                kept.push(own);
            }
            kept
        })
    }

    async fn run(&mut self, top: usize) -> Result<Vec<ScaledPlace>> {
        let Size { width, height, .. } = self.matcher.template.size();
        let [longer, shorter] = [width.max(height), width.min(height)].map(|side| side as f32);
        let (mut scale, mut by_level) = (*self.scales.start(), Vec::<Vec<_>>::new());
        loop {
            let spare =
                (scale * (longer * shorter / FEWEST[0]).sqrt()).min(scale * shorter / FEWEST[1]);
            let level = spare.log2() as usize;
            while self.levels.len() <= level {
                self.levels.push(self.levels[self.levels.len() - 1].halved()?);
            }
            let (own, picture) = (scale / (1 << level) as f32, self.levels[level].view());
            by_level.resize(level + 1, Vec::new());
            by_level[level]
                .extend(self.find(&self.matcher.device, picture, [0; 2], own, top + SPARE).await?);
            if scale >= *self.scales.end() {
                break;
            }
            // From one scale to the next, the template's ends move by less than a pixel.
            scale = self.scales.end().min(scale * (1.0 + (1.6 / (own * longer)).clamp(0.03, 0.15)));
        }

        let mut all = Vec::new();
        for (first, mut found) in by_level.into_iter().enumerate() {
            for level in (0..first.max(1)).rev() {
                let factor = if first == 0 { 1.0 } else { 2.0 };
                let spare = SPARE >> (first.max(1) - 1 - level);
                for coarse in self.best_of(std::mem::take(&mut found), top + spare) {
                    found.extend(
                        self.climb(
                            level,
                            coarse.centre().map(|at| at * factor),
                            coarse.scale * factor,
                        )
                        .await?,
                    );
                }
            }
            all.extend(found);
        }
        Ok(self.best_of(all, top))
    }
}

impl Matcher {
    /// The best places of the template at any of `scales`, which are its size in the picture over its own. It gives at
    /// most 256. The method must be a normalised one, so that scores at different sizes can be compared.
    #[blocking]
    pub async fn find_scaled_async<T: Intensity>(
        &self,
        picture: Picture<'_, T>,
        scales: RangeInclusive<f32>,
        options: FindOptions,
    ) -> Result<Vec<ScaledPlace>> {
        options.check()?;
        if scales.is_empty() || !SCALES.contains(scales.start()) || !SCALES.contains(scales.end()) {
            return Err(Error::invalid(
                "scales",
                format!("they must rise within {SCALES:?}, and {scales:?} do not"),
            ));
        } else if !matches!(
            self.method,
            MatchMethod::Zncc | MatchMethod::SsdNormed | MatchMethod::CcorrNormed
        ) {
            return Err(Error::invalid("scales", "only a normalised method can compare them"));
        }
        let (samples, size) = match self.distances(picture)? {
            Some(distances) => distances,
            None => {
                (collect(picture.samples().iter().map(|&sample| sample.into()))?, picture.size())
            }
        };
        self.template.size().check_channels("template", size)?;
        let mut search = Search { matcher: self, levels: vec![Level { samples, size }], scales };
        size.with_sides(search.sides_at(*search.scales.start())).places_in("template", size)?;
        let mut found = search.run(options.top.min(MOST_PLACES)).await?;
        found.retain(|found| search.merit(found) >= options.least(self.method));
        Ok(found)
    }
}
