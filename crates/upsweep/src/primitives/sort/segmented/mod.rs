//! A sort of each segment.

#[cfg(feature = "gpu")]
mod chunked;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use super::{Pairs, cpu};
use crate::runtime::blocking::blocking;
use crate::runtime::cpu::{BLOCK, Cpu};
use crate::runtime::threads::OnThreads;
use crate::types::order::Order;
use crate::{Device, Element, Error, Item, Result, SortOptions, primitives::segments};

/// Up to this, comparing is faster than counting digits.
const LONGEST_COMPARED: usize = 256;

fn on_cpu<K: Element, V: Item>(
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
        let mut few = Vec::new();
        for &end in ends {
            let segment = batch.split_off(end - std::mem::replace(&mut start, end));
            if segment.len() > LONGEST_COMPARED {
                cpu::sort(cpu, segment, order)?;
                continue;
            }
            few.extend(segment.keys.iter().copied().zip(segment.values.iter().copied()));
            few.sort_by_key(|&(key, _)| order.rank(key));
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
    pub async fn segmented_sort_async<K: Element>(
        &self,
        keys: &mut [K],
        offsets: &[usize],
        options: SortOptions,
    ) -> Result<()> {
        self.sort_segments(Pairs { values: &mut vec![(); keys.len()], keys }, offsets, options)
            .await
    }

    /// Sorts the keys of each segment, and moves `values` with them.
    #[blocking]
    pub async fn segmented_sort_pairs_async<K: Element, V: Element>(
        &self,
        keys: &mut [K],
        values: &mut [V],
        offsets: &[usize],
        options: SortOptions,
    ) -> Result<()> {
        Error::check_same_len(("keys", keys.len()), ("values", values.len()))?;
        self.sort_segments(
            Pairs { keys, values: bytemuck::cast_slice_mut::<V, V::Bits>(values) },
            offsets,
            options,
        )
        .await
    }

    #[cfg_attr(not(feature = "gpu"), expect(unused_mut))]
    async fn sort_segments<K: Element, V: Item>(
        &self,
        mut pairs: Pairs<'_, K, V>,
        offsets: &[usize],
        options: SortOptions,
    ) -> Result<()> {
        segments::check(offsets, pairs.len())?;
        let order = Order::new::<K>(options)?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) =
            self.gpu_for(crate::runtime::cost::Job::sort_with_values_of::<V>(), pairs.len()).await?
            && self.recover(chunked::sort(gpu, pairs.reborrow(), offsets, order).await)?.is_some()
        {
            return Ok(());
        }
        on_cpu(self.cpu, pairs, offsets, order)
    }
}
