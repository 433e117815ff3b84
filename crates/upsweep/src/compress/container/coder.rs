//! Codes batches of blocks on whichever device is to do it.

use crate::runtime::memory;
use crate::runtime::threads::OnThreads;

use super::CompressOptions;
use super::block::{Coded, Plain};
#[cfg(feature = "gpu")]
use super::{chunked, kernels::Codings};
#[cfg(feature = "gpu")]
use crate::runtime::cost::Job;
use crate::runtime::cpu::split_by;
use crate::{Device, Error, Result};

/// Blocks that are coded at a time: 16 MiB of content.
pub(super) const BATCH: usize = 128;

/// It keeps its device memory from one batch to the next.
pub(super) struct Coder<'a> {
    device: &'a Device,
    #[cfg(feature = "gpu")]
    on_gpu: chunked::Buffers,
}

/// An error, and which block of the batch it is about, if any.
pub(super) type Failure = (Option<usize>, Error);

impl<'a> Coder<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self {
            device,
            #[cfg(feature = "gpu")]
            on_gpu: chunked::Buffers::default(),
        }
    }

    /// Leaves a vector in `coded` for each block, and reuses those that it has. `job_len` is the content of the whole job, as far as it is known.
    #[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
    pub async fn encode(
        &mut self,
        blocks: &[Plain<'_>],
        options: CompressOptions,
        job_len: usize,
        coded: &mut Vec<Vec<u8>>,
    ) -> Result<()> {
        if coded.len() < blocks.len() && blocks.len() > 1 {
            // Each vector grows to about its block's size, or twice that by doubling.
            memory::check_available(2 * blocks.len() * super::format::BLOCK_LEN)?;
        }
        coded.resize(blocks.len(), Vec::new());
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.device.gpu_for(Job::COMPRESS, job_len).await?
            && Codings::of_options(options).suit(gpu)
            && self.device.recover(self.on_gpu.encode(gpu, blocks, options, coded).await)?.is_some()
        {
            return Ok(());
        }
        let cpu = self.device.cpu;
        blocks
            .iter()
            .zip(coded)
            .for_each_on_threads(|(block, output)| block.encode(cpu, options, output));
        Ok(())
    }

    /// Fills `output` with the blocks' content, one after another.
    #[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
    pub async fn decode(
        &mut self,
        blocks: &[Coded<'_>],
        output: &mut [u8],
        job_len: usize,
    ) -> std::result::Result<(), Failure> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) =
            self.device.gpu_for(Job::DECOMPRESS, job_len).await.map_err(|error| (None, error))?
            && blocks.iter().all(|block| Codings::of_block(block).suit(gpu))
            && let Some(damaged) =
                (self.device.recover(self.on_gpu.decode(gpu, blocks, output).await))
                    .map_err(|error| (None, error))?
        {
            return damaged.map_or(Ok(()), |(at, damage)| {
                Err((Some(at), damage.in_block(blocks[at].number)))
            });
        }
        let (cpu, parts) =
            (self.device.cpu, split_by(output, blocks.iter().map(|block| block.head.len)));
        let outcomes =
            blocks.iter().zip(parts).map_on_threads(|(block, part)| block.decode(cpu, part));
        outcomes
            .into_iter()
            .enumerate()
            .find_map(|(at, outcome)| Some((Some(at), outcome.err()?)))
            .map_or(Ok(()), Err)
    }
}
