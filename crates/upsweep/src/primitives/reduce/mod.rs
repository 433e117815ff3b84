//! Sums and extremes.

#[cfg(feature = "gpu")]
mod chunked;
pub(crate) mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use crate::runtime::blocking::blocking;
#[cfg(feature = "gpu")]
use crate::runtime::cost::Job;
use crate::types::element::Widened;
use crate::{Device, Element, Op, Result};

/// # Reduce
///
/// ```
/// let device = upsweep::Device::auto();
/// assert_eq!(device.sum(&[200_u8, 100])?, 44);
/// assert_eq!(device.wide_sum(&[200_u8, 100])?, 300);
/// assert_eq!(device.min(&[4, -2, 7, -2])?, Some(-2));
/// assert_eq!(device.argmin(&[4, -2, 7, -2])?, Some(1));
/// assert_eq!(device.max::<f32>(&[])?, None);
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// The sum, in the elements' own type. Integers wrap. A float sum has the same bits on every run
    /// on one device, and is within 1e-5 of the sum of magnitudes.
    #[blocking]
    pub async fn sum_async<T: Element>(&self, input: &[T]) -> Result<T> {
        Ok(self.wide_sum_async(input).await?.narrow())
    }

    /// The sum in a type that it cannot overflow: see [`Element::Sum`].
    #[blocking]
    pub async fn wide_sum_async<T: Element>(&self, input: &[T]) -> Result<T::Sum> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, input.len()).await? {
            return chunked::wide_sum(gpu, input).await;
        }
        Ok(cpu::wide_sum(self.cpu, input))
    }

    /// The smallest element, or the first NaN. `None` if there are no elements.
    #[blocking]
    pub async fn min_async<T: Element>(&self, input: &[T]) -> Result<Option<T>> {
        self.extreme(input, Op::Min).await
    }

    /// The largest element, or the first NaN. `None` if there are no elements.
    #[blocking]
    pub async fn max_async<T: Element>(&self, input: &[T]) -> Result<Option<T>> {
        self.extreme(input, Op::Max).await
    }

    /// The first index of what [`Device::min`] gives.
    #[blocking]
    pub async fn argmin_async<T: Element>(&self, input: &[T]) -> Result<Option<usize>> {
        self.arg_extreme(input, Op::Min).await
    }

    /// The first index of what [`Device::max`] gives.
    #[blocking]
    pub async fn argmax_async<T: Element>(&self, input: &[T]) -> Result<Option<usize>> {
        self.arg_extreme(input, Op::Max).await
    }

    async fn extreme<T: Element>(&self, input: &[T], op: Op) -> Result<Option<T>> {
        if self.keeps_light_work().await? {
            return Ok(cpu::extreme(self.cpu, input, op));
        }
        Ok(self.arg_extreme(input, op).await?.map(|index| input[index]))
    }

    async fn arg_extreme<T: Element>(&self, input: &[T], op: Op) -> Result<Option<usize>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, input.len()).await? {
            return chunked::arg_extreme(gpu, input, op).await;
        }
        Ok(cpu::arg_extreme(self.cpu, input, op))
    }
}
