//! A sort of each segment.

#[cfg(feature = "gpu")]
mod chunked;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use super::comparison::RowSorter;
use super::values::Sorting;
use super::{Pairs, cpu};
use crate::runtime::blocking::blocking;
use crate::runtime::cpu::{BLOCK, Cpu};
use crate::runtime::threads::OnThreads;
use crate::types::order::Order;
use crate::{Device, Item, Result, SortKey, SortOptions, primitives::segments};

/// Up to this, comparing is faster than counting digits.
const LONGEST_COMPARED: usize = 256;

/// Whether a segment of pairs sorts fastest by a vectorised argsort, rather than by scalar comparisons or a radix sort.
/// An argsort works on 64-bit words, so it never pays with vectors of 16 bytes.
fn are_pairs_for_vectors(cpu: Cpu, len: usize) -> bool {
    match cpu.vector_bytes() {
        64.. => (16..=1 << 14).contains(&len),
        32.. => (16..=1 << 10).contains(&len),
        _ => false,
    }
}

fn on_cpu<K: SortKey, V: Item>(
    cpu: Cpu,
    mut pairs: Pairs<K, V>,
    offsets: &[usize],
    order: Order,
) -> Result<()> {
    let batches = offsets[1..].chunk_by(|a, b| a / BLOCK == b / BLOCK).scan(0, |start, ends| {
        let first = std::mem::replace(start, ends[ends.len() - 1]);
        Some((first, ends, pairs.split_off(*start - first)))
    });
    let outcomes = batches.map_on_threads(|(mut start, ends, mut batch)| {
        let (mut few, mut places) = (Vec::new(), Vec::new());
        let mut sorter = RowSorter::flipped(cpu, order.flip);
        for &end in ends {
            let segment = batch.split_off(end - std::mem::replace(&mut start, end));
            let is_for_vectors = cpu::is_for_vectors::<K>(cpu, order, segment.len());
            if const { size_of::<V>() == 0 } && is_for_vectors {
                sorter.sort(None, segment.keys, segment.keys.len(), None)?;
                continue;
            } else if is_for_vectors && are_pairs_for_vectors(cpu, segment.len()) {
                places.resize(segment.len(), 0);
                sorter.argsort(segment.keys, &mut places, segment.len(), None)?;
                let pair_at = |place: usize| (segment.keys[place], segment.values[place]);
                few.extend(places.iter().map(|&place| pair_at(place as usize)));
            } else if segment.len() <= LONGEST_COMPARED {
                few.extend(segment.keys.iter().copied().zip(segment.values.iter().copied()));
                few.sort_by_key(|&(key, _)| order.rank(key));
            } else {
                cpu::sort(cpu, segment, order)?;
                continue;
            }
            for ((key, value), pair) in
                segment.keys.iter_mut().zip(segment.values).zip(few.drain(..))
            {
                (*key, *value) = pair;
            }
        }
        Ok(())
    });
    outcomes.into_iter().collect()
}

/// # Segmented sort
///
/// Segment `i` runs from `offsets[i]` to `offsets[i + 1]`, and is sorted as [`Device::sort_with`] would.
///
/// ```
/// let mut keys = [3, 1, 9, 4, 2];
/// upsweep::Device::auto().segmented_sort(&mut keys, &[0, 2, 5], Default::default())?;
/// assert_eq!(keys, [1, 3, 2, 4, 9]);
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// Sorts the keys of each segment.
    #[blocking]
    pub async fn segmented_sort_async<K: SortKey>(
        &self,
        keys: &mut [K],
        offsets: &[usize],
        options: SortOptions,
    ) -> Result<()> {
        EachSegment { device: self, offsets, options }.keys(keys).await
    }

    /// Sorts the keys of each segment, and moves `values` with them. Those may be any plain data.
    #[blocking]
    pub async fn segmented_sort_pairs_async<K: SortKey, V: Item>(
        &self,
        keys: &mut [K],
        values: &mut [V],
        offsets: &[usize],
        options: SortOptions,
    ) -> Result<()> {
        EachSegment { device: self, offsets, options }.pairs(keys, values).await
    }

    /// The indices of `keys` in the order of that sort. They count from the start of `keys`.
    #[blocking]
    pub async fn segmented_argsort_async<K: SortKey>(
        &self,
        keys: &[K],
        offsets: &[usize],
        options: SortOptions,
    ) -> Result<Vec<usize>> {
        EachSegment { device: self, offsets, options }.indices(keys).await
    }
}

struct EachSegment<'a> {
    device: &'a Device,
    offsets: &'a [usize],
    options: SortOptions,
}

impl Sorting for EachSegment<'_> {
    #[cfg_attr(not(feature = "gpu"), expect(unused_mut))]
    async fn run<K: SortKey, V: Item>(&self, mut pairs: Pairs<'_, K, V>) -> Result<()> {
        let Self { device, offsets, options } = *self;
        segments::check(offsets, pairs.len())?;
        let order = Order::new::<K>(options)?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) = device
            .gpu_for(crate::runtime::cost::Job::sort_with_values_of::<V>(), pairs.len())
            .await?
            && device.recover(chunked::sort(gpu, pairs.reborrow(), offsets, order).await)?.is_some()
        {
            return Ok(());
        }
        on_cpu(device.cpu, pairs, offsets, order)
    }
}
