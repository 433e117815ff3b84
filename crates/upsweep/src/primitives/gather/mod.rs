//! Moving elements by their indices.

#[cfg(feature = "gpu")]
mod chunked;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use rayon::prelude::*;

use crate::runtime::blocking::blocking;
use crate::runtime::cpu::{BLOCK, filled};
use crate::runtime::threads::{OnThreads, thread_count};
use crate::{Device, Error, Item, Result};

fn check_indices(indices: &[usize], len: usize) -> Result<()> {
    match indices.par_iter().with_min_len(BLOCK).position_first(|&index| index >= len) {
        Some(at) => Err(Error::invalid(
            "indices",
            format!("entry {at} is {}, but there are {len} elements", indices[at]),
        )),
        None => Ok(()),
    }
}

/// # Gather and scatter
///
/// ```
/// let device = upsweep::Device::auto();
/// assert_eq!(device.gather(&[10, 11, 12], &[2, 0, 2])?, [12, 10, 12]);
///
/// let mut output = [0; 3];
/// device.scatter(&[7, 8, 9], &[2, 0, 2], &mut output)?;
/// assert_eq!(output, [8, 0, 9]);
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// The element at each index.
    #[blocking]
    pub async fn gather_async<T: Item>(&self, input: &[T], indices: &[usize]) -> Result<Vec<T>> {
        check_indices(indices, input.len())?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::runtime::cost::Job::STREAM, indices.len()).await? {
            return chunked::gather(gpu, input, indices).await;
        }
        filled(indices.len(), |at| input[indices[at]])
    }

    /// Puts each element at its index. Of those with the same index, the last stays.
    #[blocking]
    pub async fn scatter_async<T: Item>(
        &self,
        input: &[T],
        indices: &[usize],
        output: &mut [T],
    ) -> Result<()> {
        Error::check_same_len(("input", input.len()), ("indices", indices.len()))?;
        check_indices(indices, output.len())?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::runtime::cost::Job::STREAM, indices.len()).await? {
            return chunked::scatter(gpu, input, indices, output).await;
        }
        // Each thread reads all indices, in order, and writes only its own part: it is the writes that miss the cache.
        let share = output.len().div_ceil(thread_count()).max(BLOCK);
        output.chunks_mut(share).enumerate().for_each_on_threads(|(part, output)| {
            for (&element, index) in input.iter().zip(indices) {
                output
                    .get_mut(index.wrapping_sub(part * share))
                    .into_iter()
                    .for_each(|slot| *slot = element);
            }
        });
        Ok(())
    }
}
