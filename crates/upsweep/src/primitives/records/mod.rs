//! Compaction of records of different lengths.

#[cfg(feature = "gpu")]
mod chunked;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use crate::runtime::blocking::blocking;
use crate::runtime::cpu::BLOCK;
use crate::runtime::memory;
use crate::runtime::memory::allocate;
use crate::runtime::threads::OnThreads;
use crate::{Device, Error, Item, Result, primitives::segments};

/// # Records
///
/// ```
/// let (data, offsets) = upsweep::Device::auto().select_records(b"onetwothree", &[0, 3, 6, 11], &[true, false, true])?;
/// assert_eq!((&data[..], &offsets[..]), (&b"onethree"[..], &[0, 3, 8][..]));
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// The records whose entry in `mask` is true, packed in order, and their offsets. Record `i` runs from
    /// `offsets[i]` to `offsets[i + 1]`.
    #[blocking]
    pub async fn select_records_async<T: Item>(
        &self,
        data: &[T],
        offsets: &[usize],
        mask: &[bool],
    ) -> Result<(Vec<T>, Vec<usize>)> {
        segments::check(offsets, data.len())?;
        Error::check_same_len(("records", offsets.len() - 1), ("mask", mask.len()))?;
        let kept = Self::cpu().select_indices_async(mask).await?;
        let ends = kept.iter().scan(0, |end, &record| {
            *end += offsets[record + 1] - offsets[record];
            Some(*end)
        });
        let new_offsets = memory::collect([0].into_iter().chain(ends))?;
        let mut output = allocate(new_offsets[kept.len()])?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::runtime::cost::Job::STREAM, data.len()).await? {
            return chunked::select(gpu, data, offsets, mask, &mut output)
                .await
                .map(|()| (output, new_offsets));
        }
        output.chunks_mut(BLOCK).enumerate().for_each_on_threads(|(block, output)| {
            let block = block * BLOCK..block * BLOCK + output.len();
            for record in segments::covering(&new_offsets, &block) {
                let (start, end) =
                    (new_offsets[record].max(block.start), new_offsets[record + 1].min(block.end));
                let source =
                    &data[offsets[kept[record]] + start - new_offsets[record]..][..end - start];
                output[start - block.start..end - block.start].copy_from_slice(source);
            }
        });
        Ok((output, new_offsets))
    }
}
