//! Run lengths.

#[cfg(feature = "gpu")]
mod chunked;
mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod decode;
#[cfg(feature = "gpu")]
pub(crate) mod encode;
#[cfg(feature = "gpu")]
pub(crate) mod expand;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;
pub(crate) mod tiled;

use crate::runtime::blocking::blocking;
#[cfg(feature = "gpu")]
use crate::runtime::cost::Job;
use crate::runtime::memory::allocate;
use crate::{Device, Element, Error, Result};

/// Runs of equal elements.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Runs<T> {
    /// The element of each run.
    pub values: Vec<T>,
    /// How long each run is.
    pub lengths: Vec<usize>,
}

/// # Run lengths
///
/// Elements are compared by their bits, so NaN and −0 come back as they went in.
///
/// ```
/// let device = upsweep::Device::auto();
/// let runs = device.rle_encode(&[7, 7, 7, 2, 7])?;
/// assert_eq!(runs.values, [7, 2, 7]);
/// assert_eq!(runs.lengths, [3, 1, 1]);
/// assert_eq!(device.rle_decode(&runs.values, &runs.lengths)?, [7, 7, 7, 2, 7]);
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// The runs of equal neighbours in `input`.
    #[blocking]
    pub async fn rle_encode_async<T: Element>(&self, input: &[T]) -> Result<Runs<T>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, input.len()).await? {
            return chunked::encode(gpu, input).await;
        }
        cpu::encode(self.cpu, input)
    }

    /// Each of `values`, repeated as often as `lengths` says, which may be 0 times.
    #[blocking]
    pub async fn rle_decode_async<T: Element>(
        &self,
        values: &[T],
        lengths: &[usize],
    ) -> Result<Vec<T>> {
        Error::check_same_len(("values", values.len()), ("lengths", lengths.len()))?;
        let total: u128 = lengths.iter().map(|&length| length as u128).sum();
        let bytes = total.saturating_mul(size_of::<T>() as u128);
        let mut output = allocate(total.try_into().map_err(|_| Error::OutOfMemory { bytes })?)?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, output.len()).await? {
            chunked::decode(gpu, values, lengths, &mut output).await?;
            return Ok(output);
        }
        cpu::decode(values, lengths, &mut output);
        Ok(output)
    }
}
