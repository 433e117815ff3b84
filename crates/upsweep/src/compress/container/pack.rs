//! Compresses inputs that are in memory into whole files.

use super::block::Plain;
use super::coder::{BATCH, Coder};
use super::format::{self, BLOCK_LEN};
use super::walk::Index;
use super::{CompressOptions, batches};
use crate::{Device, Result};

/// Writes one file after another. Their blocks share batches, so that small files fill a device.
pub(super) struct Packer<'a> {
    coder: Coder<'a>,
    options: CompressOptions,
    job_len: usize,
    blocks: Vec<Plain<'a>>,
    /// How many of `blocks` have been coded.
    done: usize,
    /// The latest batch, and how many of its blocks have been written.
    coded: Vec<Vec<u8>>,
    taken: usize,
}

impl<'a> Packer<'a> {
    pub fn new(
        device: &'a Device,
        inputs: impl Iterator<Item = &'a [u8]>,
        options: CompressOptions,
    ) -> Self {
        let blocks: Vec<_> = inputs.flat_map(|input| Plain::numbered(0, input)).collect();
        let job_len = blocks.iter().map(|block| block.bytes.len()).sum();
        let coder = Coder::new(device);
        Self { coder, options, job_len, blocks, done: 0, coded: Vec::new(), taken: 0 }
    }

    /// Writes the file of the next input, which has `input_len` bytes, and returns its length.
    /// `output` has room for the longest.
    pub async fn next_file(&mut self, input_len: usize, output: &mut [u8]) -> Result<usize> {
        let (mut len, mut index) = (0, Index::new());
        let mut append = |bytes: &[u8]| {
            output[len..][..bytes.len()].copy_from_slice(bytes);
            len += bytes.len();
        };
        append(&format::header(self.options));
        for start in (0..input_len).step_by(BLOCK_LEN) {
            let block = self.next_block().await?;
            index.push(block.len(), BLOCK_LEN.min(input_len - start));
            append(block);
        }
        append(&index.trailer());
        Ok(len)
    }

    async fn next_block(&mut self) -> Result<&[u8]> {
        if self.taken == self.coded.len() {
            let rest = &self.blocks[self.done..];
            let batch = batches(rest, BATCH * BLOCK_LEN, |block| block.bytes.len()).next();
            let batch = batch.unwrap_or_default();
            self.coder.encode(batch, self.options, self.job_len, &mut self.coded).await?;
            (self.done, self.taken) = (self.done + batch.len(), 0);
        }
        self.taken += 1;
        Ok(&self.coded[self.taken - 1])
    }
}
