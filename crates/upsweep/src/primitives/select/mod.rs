//! Stream compaction.

pub(crate) mod bitmap;
#[cfg(feature = "gpu")]
mod chunked;
mod condition;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "gpu")]
pub(crate) mod indirect;
#[cfg(feature = "_planning")]
pub(crate) mod indirect_kernel;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;
pub(crate) mod predicate;
#[cfg(feature = "gpu")]
pub(crate) mod select_with;

use self::bitmap::Bitmap;
pub use self::condition::Condition;
pub use self::predicate::Predicate;
use crate::runtime::blocking::blocking;
#[cfg(feature = "gpu")]
use crate::runtime::cost::Job;
use crate::{Device, Element, Error, Result};

/// # Select
///
/// What is kept stays in order.
///
/// ```
/// use upsweep::{Device, Predicate};
///
/// let device = Device::auto();
/// assert_eq!(device.select(&[5, 6, 7], &[true, false, true])?, [5, 7]);
/// assert_eq!(device.select_if(&[5, 6, 7], Predicate::any_bits(1))?, [5, 7]);
/// assert_eq!(device.select_indices_if(&[5, 6, 7], Predicate::greater(5))?, [1, 2]);
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// The elements whose entry in `mask` is true.
    #[blocking]
    pub async fn select_async<T: Element>(&self, input: &[T], mask: &[bool]) -> Result<Vec<T>> {
        Error::check_same_len(("input", input.len()), ("mask", mask.len()))?;
        let (mask, set) = (bytemuck::cast_slice(mask), Predicate::not_equal(0_u8));
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, input.len()).await? {
            return chunked::values(gpu, Some(input), mask, set).await;
        }
        set.bitmap(self.cpu, mask)?.values(input)
    }

    /// The elements that pass `predicate`.
    #[blocking]
    pub async fn select_if_async<T: Element>(
        &self,
        input: &[T],
        predicate: Predicate<T>,
    ) -> Result<Vec<T>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, input.len()).await? {
            return chunked::values(gpu, None, input, predicate).await;
        }
        predicate.bitmap(self.cpu, input)?.values(input)
    }

    /// The indices at which `mask` is true.
    #[blocking]
    pub async fn select_indices_async(&self, mask: &[bool]) -> Result<Vec<usize>> {
        self.select_indices_if_async(bytemuck::cast_slice(mask), Predicate::not_equal(0_u8)).await
    }

    /// The indices of the elements that pass `predicate`.
    #[blocking]
    pub async fn select_indices_if_async<T: Element>(
        &self,
        input: &[T],
        predicate: Predicate<T>,
    ) -> Result<Vec<usize>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, input.len()).await? {
            return chunked::indices(gpu, input, predicate).await;
        }
        predicate.bitmap(self.cpu, input)?.indices()
    }
}
