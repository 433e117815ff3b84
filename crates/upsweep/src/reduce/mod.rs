//! Sums and extremes.

#[cfg(feature = "gpu")]
mod chunked;
pub(crate) mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;

use crate::blocking::block_on;
#[cfg(feature = "gpu")]
use crate::cost::Job;
use crate::element::Widened;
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
    pub fn sum<T: Element>(&self, input: &[T]) -> Result<T> {
        block_on(self.sum_async(input))
    }

    /// The sum in a type that it cannot overflow: see [`Element::Sum`].
    pub fn wide_sum<T: Element>(&self, input: &[T]) -> Result<T::Sum> {
        block_on(self.wide_sum_async(input))
    }

    /// The smallest element, or the first NaN. `None` if there are no elements.
    pub fn min<T: Element>(&self, input: &[T]) -> Result<Option<T>> {
        block_on(self.min_async(input))
    }

    /// The largest element, or the first NaN. `None` if there are no elements.
    pub fn max<T: Element>(&self, input: &[T]) -> Result<Option<T>> {
        block_on(self.max_async(input))
    }

    /// The first index of what [`Device::min`] gives.
    pub fn argmin<T: Element>(&self, input: &[T]) -> Result<Option<usize>> {
        block_on(self.argmin_async(input))
    }

    /// The first index of what [`Device::max`] gives.
    pub fn argmax<T: Element>(&self, input: &[T]) -> Result<Option<usize>> {
        block_on(self.argmax_async(input))
    }

    /// [`Device::sum`] without blocking.
    pub async fn sum_async<T: Element>(&self, input: &[T]) -> Result<T> {
        Ok(self.wide_sum_async(input).await?.narrow())
    }

    /// [`Device::wide_sum`] without blocking.
    pub async fn wide_sum_async<T: Element>(&self, input: &[T]) -> Result<T::Sum> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, input.len()).await? {
            return chunked::wide_sum(gpu, input).await;
        }
        Ok(cpu::wide_sum(self.cpu, input))
    }

    /// [`Device::min`] without blocking.
    pub async fn min_async<T: Element>(&self, input: &[T]) -> Result<Option<T>> {
        Ok(self.argmin_async(input).await?.map(|index| input[index]))
    }

    /// [`Device::max`] without blocking.
    pub async fn max_async<T: Element>(&self, input: &[T]) -> Result<Option<T>> {
        Ok(self.argmax_async(input).await?.map(|index| input[index]))
    }

    /// [`Device::argmin`] without blocking.
    pub async fn argmin_async<T: Element>(&self, input: &[T]) -> Result<Option<usize>> {
        self.arg_extreme(input, Op::Min).await
    }

    /// [`Device::argmax`] without blocking.
    pub async fn argmax_async<T: Element>(&self, input: &[T]) -> Result<Option<usize>> {
        self.arg_extreme(input, Op::Max).await
    }

    async fn arg_extreme<T: Element>(&self, input: &[T], op: Op) -> Result<Option<usize>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, input.len()).await? {
            return chunked::arg_extreme(gpu, input, op).await;
        }
        Ok(cpu::arg_extreme(self.cpu, input, op))
    }
}
