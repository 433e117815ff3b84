//! Histograms in which each sample adds a weight to its bin.

use super::finder::Finder;
use super::layout::Layout;
use super::{Bins, cpu};
use crate::primitives::tally::Tally;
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
        let edges = bins.edges_for(
            bins.spans_data().then(|| cpu::finite_range(self.cpu, input, Layout::FLAT)).flatten(),
        );
        let finder = self.bin_finder(input, &edges).await?;
        let tally = Tally { len: input.len(), slots: count + 1, indices: &*finder };
        let mut sums =
            if W::KIND == Kind::Float && W::WIDTH == 32 && self.keeps_light_work().await? {
                // One thread adds to a bin millions of times in a row, which f32 would not survive.
                let widen = |start: usize, wide: &mut [f64]| {
                    wide.iter_mut()
                        .zip(&weights[start..])
                        .for_each(|(wide, weight)| *wide = weight.as_f64());
                };
                let sums = tally.reduce(self, &widen, Op::Sum).await?;
                collect(sums.into_iter().map(|sum| W::from_raw((sum as f32).raw().into())))?
            } else {
                tally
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

/// The lowest `T` of each bin, and the lowest past the last, as far as `T` reaches.
pub fn thresholds<T: Element>(edges: &[f64]) -> Result<Vec<T>> {
    let keys = threshold_keys::<T>(edges).filter(|&key| key <= T::Bits::HIGHEST.into());
    collect(keys.map(T::from_order_key))
}

/// The order keys of [`thresholds`].
pub(super) fn threshold_keys<T: Element>(edges: &[f64]) -> impl Iterator<Item = u64> {
    let bins = edges.len() - 1;
    let starts = edges[..bins].iter().map(|&edge| lowest_key::<T>(|value| value >= edge));
    starts.chain([lowest_key::<T>(|value| value > edges[bins])]).flatten()
}

/// The key of the lowest `T` that passes `is_past`, which all higher ones pass too.
fn lowest_key<T: Element>(is_past: impl Fn(f64) -> bool) -> Option<u64> {
    let [mut low, last] = [T::LOWEST, T::HIGHEST].map(|end| u128::from(end.order_key().into()));
    let mut high = last + 1;
    while low < high {
        let middle = low.midpoint(high);
        if is_past(T::from_order_key(middle as u64).as_f64()) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    // After the highest float come the NaNs, and after the highest integer nothing.
    u64::try_from(low).ok()
}
