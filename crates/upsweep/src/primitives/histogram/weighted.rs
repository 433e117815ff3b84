//! Histograms in which each sample adds a weight to its bin.

use super::finder::Finder;
use super::layout::Layout;
use super::thresholds::thresholds;
use super::{Bins, check_memory_for, cpu};
use crate::primitives::by_index::ByIndex;
use crate::runtime::blocking::blocking;
use crate::runtime::cpu::filled;
use crate::runtime::memory::collect;
use crate::types::element::{Kind, Ordered};
use crate::{Device, Element, Error, Op, Result, Word};

/// The result of [`Device::weighted_histogram`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WeightedCounts<W> {
    /// The sum of the weights in each bin.
    pub sums: Vec<W>,
    /// One more than the bins.
    pub edges: Vec<f64>,
}

/// # Weighted histogram
///
/// ```
/// use upsweep::{Bins, Device};
///
/// let (radii, masses) = ([0.2_f32, 1.5, 0.7], [10.0_f32, 4.0, 1.0]);
/// let found = Device::auto().weighted_histogram(&radii, &masses, Bins::even(2, 0.0, 2.0))?;
/// assert_eq!(found.sums, [11.0, 4.0]);
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// Adds each sample's weight to its bin. Integers wrap, and a sum of floats has the same bits on every run on one device.
    #[blocking]
    pub async fn weighted_histogram_async<T: Element, W: Word>(
        &self,
        input: &[T],
        weights: &[W],
        bins: Bins,
    ) -> Result<WeightedCounts<W>> {
        Error::check_same_len(("input", input.len()), ("weights", weights.len()))?;
        let count = bins.check::<T>()?;
        check_memory_for(count, 0)?;
        let edges = bins.edges_for(
            bins.spans_data().then(|| cpu::finite_range(self.cpu, input, Layout::FLAT)).flatten(),
        );
        let finder = self.bin_finder(input, &edges).await?;
        let by_index = ByIndex { len: input.len(), slots: count + 1, indices: &*finder };
        let mut sums =
            if W::KIND == Kind::Float && W::WIDTH == 32 && self.keeps_light_work().await? {
                // One thread adds to a bin millions of times in a row, which f32 would not survive.
                let widen = |start: usize, wide: &mut [f64]| {
                    wide.iter_mut()
                        .zip(&weights[start..])
                        .for_each(|(wide, weight)| *wide = weight.as_f64());
                };
                let sums = by_index.reduce(self, &widen, Op::Sum).await?;
                collect(sums.into_iter().map(|sum| W::from_raw((sum as f32).raw().into())))?
            } else {
                by_index
                    .reduce(
                        self,
                        &|start, own: &mut [W]| own.copy_from_slice(&weights[start..][..own.len()]),
                        Op::Sum,
                    )
                    .await?
            };
        sums.truncate(count);
        Ok(WeightedCounts { sums, edges })
    }

    /// Something that gives the bins of the samples from some index on, or for those in none the number of bins.
    /// The edges are not checked.
    #[doc(hidden)]
    pub async fn bin_finder<'a, T: Element>(
        &self,
        input: &'a [T],
        edges: &[f64],
    ) -> Result<Box<dyn Fn(usize, &mut [u32]) + Sync + 'a>> {
        if self.keeps_light_work().await? {
            let finder = Finder::new(self.cpu, edges, input.len());
            return Ok(Box::new(move |start, bins| {
                finder.find(&input[start..][..bins.len()], bins)
            }));
        }
        let places =
            self.upper_bound_async(&thresholds::<T>(edges)?, input, Default::default()).await?;
        let found =
            filled(places.len(), |at| places[at].wrapping_sub(1).min(edges.len() - 1) as u32)?;
        Ok(Box::new(move |start, bins| bins.copy_from_slice(&found[start..][..bins.len()])))
    }
}
