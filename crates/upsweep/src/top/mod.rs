//! The first K keys of a sort, without the sort.
//!
//! One pass finds the best key of each block. A key outside the K blocks with the best of those has K keys
//! before it, so only those blocks are sorted. With blocks of √(n / K), both sorts are of √(nK), whatever the keys are.

#[cfg(feature = "gpu")]
pub(crate) mod gpu;

use crate::blocking::block_on;
use crate::cpu::{BLOCK, filled};
use crate::sort::order::Order;
use crate::threads::OnThreads;
use crate::{Device, Element, Result, SortOptions};

fn block_len(len: usize, top: usize) -> usize {
    (len / top.max(1)).isqrt().next_power_of_two().max(4)
}

/// # Top K
///
/// ```
/// use upsweep::{Device, SortOptions};
///
/// let largest = Device::auto().top_k(&[5, 9, 1, 9], 3, SortOptions::new().descending())?;
/// assert_eq!(largest, (vec![9, 9, 5], vec![1, 3, 0]));
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// The first `top` keys that a sort would give, or all if there are fewer, and their indices.
    pub fn top_k<K: Element>(
        &self,
        keys: &[K],
        top: usize,
        options: SortOptions,
    ) -> Result<(Vec<K>, Vec<usize>)> {
        block_on(self.top_k_async(keys, top, options))
    }

    /// [`Device::top_k`] without blocking.
    pub async fn top_k_async<K: Element>(
        &self,
        keys: &[K],
        top: usize,
        options: SortOptions,
    ) -> Result<(Vec<K>, Vec<usize>)> {
        let (order, top) = (Order::new::<K>(options)?, top.min(keys.len()));
        // Equal keys among them are in input order.
        let candidates = self.candidates(keys, top, order).await?;
        let sorted = self
            .argsort_with_async(&filled(candidates.len(), |at| keys[candidates[at]])?, options)
            .await?;
        Ok(sorted[..top].iter().map(|&at| (keys[candidates[at]], candidates[at])).unzip())
    }

    async fn candidates<K: Element>(
        &self,
        keys: &[K],
        top: usize,
        order: Order,
    ) -> Result<Vec<usize>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::cost::Job::STREAM, keys.len()).await? {
            return gpu::of_each_chunk(gpu, keys, top, order).await;
        }
        let len = block_len(keys.len(), top);
        let best = |block: &[K]| {
            self.cpu.vectorized(
                #[inline(always)]
                || block.iter().map(|&key| order.rank(key)).fold(u64::MAX, u64::min),
            )
        };
        let tasks = keys.chunks(len.max(BLOCK));
        let bests = tasks.map_on_threads(|task| task.chunks(len).map(best).collect::<Vec<_>>());
        let mut blocks: Vec<(u64, usize)> = bests.into_iter().flatten().zip(0..).collect();
        if top < blocks.len() {
            blocks.select_nth_unstable(top);
            blocks.truncate(top);
            blocks.sort_unstable_by_key(|&(_, block)| block);
        }
        Ok(blocks
            .into_iter()
            .flat_map(|(_, block)| block * len..keys.len().min((block + 1) * len))
            .collect())
    }
}
