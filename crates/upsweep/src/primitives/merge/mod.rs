//! Merging of two sorted sequences.

#[cfg(feature = "gpu")]
mod chunked;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use crate::runtime::blocking::blocking;
use crate::runtime::cpu::BLOCK;
use crate::runtime::memory::allocate;
use crate::runtime::threads::OnThreads;
use crate::types::order::Order;
use crate::{Device, Element, Error, Item, Result, SortKey, SortOptions};

/// How many of the first `count` merged keys come from `left`. `merge.wesl` has its twin.
fn taken_from_left<K: SortKey>([left, right]: [&[K]; 2], count: usize, order: Order) -> usize {
    let (mut low, mut high) = (count.saturating_sub(right.len()), count.min(left.len()));
    while low < high {
        let middle = low.midpoint(high);
        if order.rank(left[middle]) <= order.rank(right[count - 1 - middle]) {
            low = middle + 1
        } else {
            high = middle
        }
    }
    low
}

/// Threads take equal parts of the output. Of equal keys, those of the left go first.
pub(crate) fn on_cpu<K: SortKey, V: Item>(
    keys: [&[K]; 2],
    values: [&[V]; 2],
    (merged, moved): (&mut [K], &mut [V]),
    order: Order,
) {
    merged.chunks_mut(BLOCK).zip(moved.chunks_mut(BLOCK)).enumerate().for_each_on_threads(
        |(block, (merged, moved))| {
            let left = taken_from_left(keys, block * BLOCK, order);
            let mut next = [left, block * BLOCK - left];
            for (key, value) in merged.iter_mut().zip(moved) {
                let side = usize::from(match (keys[0].get(next[0]), keys[1].get(next[1])) {
                    (Some(&left), Some(&right)) => order.rank(right) < order.rank(left),
                    (left, _) => left.is_none(),
                });
                (*key, *value) = (keys[side][next[side]], values[side][next[side]]);
                next[side] += 1;
            }
        },
    );
}

/// # Merge
///
/// Both sides are in the order of a sort with the same options. Of equal keys, those of the first go first.
///
/// ```
/// use upsweep::{Device, SortOptions};
///
/// let (keys, values) = Device::auto().merge_pairs([&[1, 5], &[1, 3]], [&[10, 11], &[20, 21]], SortOptions::new())?;
/// assert_eq!((keys, values), (vec![1, 1, 3, 5], vec![10, 20, 21, 11]));
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// The keys of both, in order.
    #[blocking]
    pub async fn merge_async<K: Element>(
        &self,
        keys: [&[K]; 2],
        options: SortOptions,
    ) -> Result<Vec<K>> {
        let nothing = keys.map(|keys| vec![(); keys.len()]);
        Ok(self.merge_pairs_async(keys, [&nothing[0], &nothing[1]], options).await?.0)
    }

    /// The keys of both in order, and their values.
    #[blocking]
    pub async fn merge_pairs_async<K: Element, V: Item>(
        &self,
        keys: [&[K]; 2],
        values: [&[V]; 2],
        options: SortOptions,
    ) -> Result<(Vec<K>, Vec<V>)> {
        (0..2).try_for_each(|side| {
            Error::check_same_len(("keys", keys[side].len()), ("values", values[side].len()))
        })?;
        let (order, len) = (Order::new::<K>(options)?, keys[0].len() + keys[1].len());
        let (mut merged, mut moved) = (allocate(len)?, allocate(len)?);
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::runtime::cost::Job::STREAM, len).await? {
            return chunked::merge(gpu, keys, values, (&mut merged, &mut moved), order)
                .await
                .map(|()| (merged, moved));
        }
        on_cpu(keys, values, (&mut merged, &mut moved), order);
        Ok((merged, moved))
    }
}
