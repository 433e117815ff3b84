//! The first K keys of a sort, without the sort.
//!
//! One pass finds the best key of each block. A key outside the K blocks with the best of those has K keys
//! before it, so only those blocks are looked at again. With blocks of √(n / K), there are √(nK) blocks and as many
//! candidates, whatever the keys are.

#[cfg(feature = "_planning")]
mod by_sorting;
#[cfg(feature = "gpu")]
mod chunked;
mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;
#[cfg(feature = "_planning")]
mod tournament;

use crate::runtime::blocking::blocking;
use crate::runtime::cpu::filled;
use crate::types::order::Order;
use crate::{Device, Error, Result, SortKey, SortOptions};

fn block_len(len: usize, top: usize) -> usize {
    (len / top.max(1)).isqrt().next_power_of_two().max(4)
}

pub fn check_rows(len: usize, row_len: usize) -> Result<()> {
    match row_len {
        0 => Err(Error::invalid("row_len", "it is 0")),
        _ if len.is_multiple_of(row_len) => Ok(()),
        _ => Err(Error::invalid("row_len", format!("{len} keys are not whole rows of {row_len}"))),
    }
}

/// # Top K
///
/// ```
/// use upsweep::{Device, SortOptions};
///
/// let largest = Device::auto().top_k(&[5, 9, 1, 9], 3, SortOptions::new().descending())?;
/// assert_eq!(largest, (vec![9, 9, 5], vec![1, 3, 0]));
///
/// let least_of_each_row = Device::auto().top_k_rows(&[5, 9, 9, 1], 2, 1, SortOptions::new())?;
/// assert_eq!(least_of_each_row, (vec![5, 1], vec![0, 1]));
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// The first `top` keys that a sort would give, or all if there are fewer, and their indices.
    #[blocking]
    pub async fn top_k_async<K: SortKey>(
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

    /// The same for each row of `row_len` keys, one row after another. An index counts from the start of its row.
    ///
    /// A GPU finds at most 1,024 keys in a row at once. For more, or for rows too long for it, it takes a row at a
    /// time.
    #[blocking]
    pub async fn top_k_rows_async<K: SortKey>(
        &self,
        keys: &[K],
        row_len: usize,
        top: usize,
        options: SortOptions,
    ) -> Result<(Vec<K>, Vec<usize>)> {
        check_rows(keys.len(), row_len)?;
        // `top_k` shares a single row among all threads or workgroups.
        if keys.len() == row_len {
            return self.top_k_async(keys, top, options).await;
        }
        let (order, top) = (Order::new::<K>(options)?, top.min(row_len));
        if top == 0 || keys.is_empty() {
            return Ok(Default::default());
        }
        let indices = self.top_of_rows(keys, row_len, top, order).await?;
        Ok((filled(indices.len(), |at| keys[at / top * row_len + indices[at]])?, indices))
    }

    async fn top_of_rows<K: SortKey>(
        &self,
        keys: &[K],
        row_len: usize,
        top: usize,
        order: Order,
    ) -> Result<Vec<usize>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::runtime::cost::Job::STREAM, keys.len()).await? {
            return chunked::of_rows(gpu, keys, row_len, top, order).await;
        }
        cpu::of_rows(self.cpu, keys, row_len, top, order)
    }

    async fn candidates<K: SortKey>(
        &self,
        keys: &[K],
        top: usize,
        order: Order,
    ) -> Result<Vec<usize>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::runtime::cost::Job::STREAM, keys.len()).await? {
            return chunked::candidates(gpu, keys, top, order).await;
        }
        cpu::candidates(self.cpu, keys, top, order)
    }
}
