//! Binary search of many values at once.

#[cfg(feature = "gpu")]
mod chunked;
mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use crate::runtime::blocking::blocking;
use crate::types::order::Order;
use crate::{Device, Element, Result, SortOptions};

/// # Lower and upper bound
///
/// `sorted` is in the order of a sort with the same options. If it is not, the places mean nothing.
///
/// ```
/// use upsweep::{Device, SortOptions};
///
/// let (device, sorted) = (Device::auto(), [1, 3, 3, 8]);
/// assert_eq!(device.lower_bound(&sorted, &[3, 9], SortOptions::new())?, [1, 4]);
/// assert_eq!(device.upper_bound(&sorted, &[3, 0], SortOptions::new())?, [3, 0]);
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// For each query, how many keys come before it.
    #[blocking]
    pub async fn lower_bound_async<K: Element>(
        &self,
        sorted: &[K],
        queries: &[K],
        options: SortOptions,
    ) -> Result<Vec<usize>> {
        self.search(sorted, queries, Order::new::<K>(options)?, false).await
    }

    /// For each query, how many keys come before it or equal it.
    #[blocking]
    pub async fn upper_bound_async<K: Element>(
        &self,
        sorted: &[K],
        queries: &[K],
        options: SortOptions,
    ) -> Result<Vec<usize>> {
        self.search(sorted, queries, Order::new::<K>(options)?, true).await
    }

    async fn search<K: Element>(
        &self,
        sorted: &[K],
        queries: &[K],
        order: Order,
        counts_equals: bool,
    ) -> Result<Vec<usize>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::runtime::cost::Job::STREAM, queries.len()).await? {
            return chunked::search(gpu, sorted, queries, order, counts_equals).await;
        }
        cpu::search(sorted, queries, order, counts_equals)
    }
}
