//! The first K keys of a sort, without the sort.
//!
//! One pass finds the best key of each block. A key outside the K blocks with the best of those has K keys
//! before it, so only those blocks are sorted. With blocks of √(n / K), both sorts are of √(nK), whatever the keys are.

#[cfg(feature = "gpu")]
mod chunked;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use crate::runtime::blocking::blocking;
use crate::runtime::cpu::{BLOCK, filled};
use crate::runtime::memory;
use crate::runtime::threads::OnThreads;
use crate::types::order::Order;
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
    #[blocking]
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
        let indices = filled(top, |at| candidates[sorted[at]])?;
        Ok((filled(top, |at| keys[indices[at]])?, indices))
    }

    async fn candidates<K: Element>(
        &self,
        keys: &[K],
        top: usize,
        order: Order,
    ) -> Result<Vec<usize>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::runtime::cost::Job::STREAM, keys.len()).await? {
            return chunked::candidates(gpu, keys, top, order).await;
        }
        let len = block_len(keys.len(), top);
        let best = |block: &[K]| {
            self.cpu.vectorized(
                #[inline(always)]
                || block.iter().map(|&key| order.rank(key)).fold(u64::MAX, u64::min),
            )
        };
        let tasks = keys.chunks(len.max(BLOCK));
        let mut blocks = memory::collect((0..keys.len().div_ceil(len)).map(|block| (0, block)))?;
        tasks.zip(blocks.chunks_mut(len.max(BLOCK) / len)).for_each_on_threads(|(task, blocks)| {
            task.chunks(len).zip(blocks).for_each(|(keys, block)| block.0 = best(keys));
        });
        if top < blocks.len() {
            blocks.select_nth_unstable(top);
            blocks.truncate(top);
            blocks.sort_unstable_by_key(|&(_, block)| block);
        }
        // Only the input's last block can be short, and the blocks are in order.
        let short = blocks.last().map_or(0, |last| ((last.1 + 1) * len).saturating_sub(keys.len()));
        filled(blocks.len() * len - short, |at| blocks[at / len].1 * len + at % len)
    }
}
