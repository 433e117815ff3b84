//! Puts places with equal scores in reading order.
//!
//! The scores of two identical windows differ in their last digits, because a Fourier transform rounds
//! differently at each place. So places that are close in score are scored again from their own samples, in
//! f64, and those that then agree count as equal.

use std::collections::HashMap;

use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::memory::check_available;

use super::method::Moments;
use super::template::Prepared;
use super::{FindOptions, MatchMethod, Place};
use crate::{Intensity, Picture};

pub(super) struct Ties<'a> {
    pub template: &'a Prepared,
    pub method: MatchMethod,
}

impl Ties<'_> {
    /// How far rounding can part a score from an equal one: twice the 1e-4 that normalised scores are good for.
    fn tolerance(&self, score: f32) -> f32 {
        20.0 * self.method.perfect(self.template)[1] + 2e-4 * score.abs()
    }

    fn are_close(&self, better: &Place, worse: &Place) -> bool {
        (better.score - worse.score).abs() <= self.tolerance(better.score)
    }

    /// `places` are the best, with one more than the `top` that are wanted. If that one may equal the last
    /// that is wanted, this gives the search that finds all such.
    pub fn wider_search(&self, places: &[Place], top: usize) -> Option<FindOptions> {
        let (last, next) = (places.get(top.checked_sub(1)?)?, places.get(top)?);
        let least = last.score - self.method.sign() * self.tolerance(last.score);
        self.are_close(last, next).then(|| FindOptions::new().top(usize::MAX).threshold(least))
    }

    /// Gives equal places one score, the best that any of them has, and sorts them again. Places do not overlap,
    /// so this reads each sample of the picture at most twice.
    pub fn settle<T: Intensity>(&self, picture: Picture<T>, places: &mut [Place]) -> Result<()> {
        if places.len() > 1 << 12 {
            check_available(size_of_val(places))?;
        }
        for close in places.chunk_by_mut(|better, worse| self.are_close(better, worse)) {
            if close.len() == 1 {
                continue;
            }
            let mut best_of_equals = HashMap::new();
            for place in &mut *close {
                checkpoint();
                let exact = self.exact_score(picture, place) + 0.0;
                place.score = *best_of_equals.entry(exact.to_bits()).or_insert(place.score);
            }
            let rank = |place: &Place| -self.method.sign() * place.score + 0.0;
            close.sort_unstable_by(|a, b| {
                rank(a).total_cmp(&rank(b)).then((a.row, a.column).cmp(&(b.row, b.column)))
            });
        }
        Ok(())
    }

    fn exact_score<T: Intensity>(&self, picture: Picture<T>, place: &Place) -> f32 {
        let (template, size) = (self.template, self.template.size);
        let pixels = || {
            template.pixels().map(|[x, y]| {
                let (column, row) = (place.column as usize + x, place.row as usize + y);
                (
                    picture.row(row, column..column + 1),
                    &template.weights[(y * size.width + x) * size.channels..],
                )
            })
        };
        let (mut sums, mut products, mut squares) = ([0.0; 4], 0.0, 0.0);
        for (pixel, _) in pixels() {
            sums.iter_mut().zip(pixel).for_each(|(sum, &sample)| *sum += f64::from(sample.into()));
        }
        let means = sums.map(|sum| sum / template.area as f64);
        for (pixel, weights) in pixels() {
            for ((&sample, mean), &weight) in pixel.iter().zip(means).zip(weights) {
                let deviation = f64::from(sample.into()) - mean;
                products += deviation * f64::from(weight);
                squares += deviation * deviation;
            }
        }
        let zncc = if squares > 0.0 { products / squares.sqrt() } else { 0.0 };
        let spread = (squares / template.area as f64).sqrt();
        self.method.score(template, Moments { means, spread }, zncc)
    }
}
