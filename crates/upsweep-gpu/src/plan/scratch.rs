//! Device memory that a plan holds.

use std::sync::Arc;

use super::{Buffer, Player, Span};
use crate::{GpuError, Result};

/// Checks that `bytes` bytes fit one slice.
pub fn check_fits(gpu: &dyn Player, what: &'static str, bytes: u64) -> Result<()> {
    GpuError::check_limit(what, bytes, gpu.profile().max_bytes, "bytes in one binding")
}

/// A buffer of words that fits one binding. Clones share it.
#[derive(Clone, Debug)]
pub struct Scratch {
    pub(super) name: &'static str,
    pub(crate) buffer: Arc<dyn Buffer>,
    /// A shared buffer may have more.
    pub(super) bytes: u64,
}

impl Scratch {
    /// Allocates `words` words, which start as zero.
    pub fn new(gpu: &dyn Player, name: &'static str, words: usize) -> Result<Self> {
        Self::allocate(gpu, name, words, &[])
    }

    /// Allocates `words` words that each recording writes before it reads them, so that plans can share them.
    pub fn temporary(gpu: &dyn Player, name: &'static str, words: usize) -> Result<Self> {
        let bytes = words as u64 * 4;
        check_fits(gpu, name, bytes)?;
        Ok(Self { name, buffer: gpu.allocate_temporary(name, bytes)?, bytes })
    }

    /// Allocates a copy of `words`.
    pub fn with_words(gpu: &dyn Player, name: &'static str, words: &[u32]) -> Result<Self> {
        Self::allocate(gpu, name, words.len(), words)
    }

    fn allocate(
        gpu: &dyn Player,
        name: &'static str,
        words: usize,
        contents: &[u32],
    ) -> Result<Self> {
        let bytes = words as u64 * 4;
        check_fits(gpu, name, bytes)?;
        Ok(Self { name, buffer: gpu.allocate(name, bytes, contents)?, bytes })
    }

    /// Keeps hold of the first `bytes` of a caller's buffer.
    pub fn of_caller(name: &'static str, buffer: impl Buffer, bytes: u64) -> Self {
        Self { name, buffer: Arc::new(buffer), bytes }
    }

    /// All of it, for a kernel.
    pub fn span(&self) -> Span<'_> {
        Span::of(self.name, &*self.buffer, 0..self.bytes(), 4)
    }

    /// The player's buffer.
    pub fn memory(&self) -> &dyn Buffer {
        &*self.buffer
    }

    /// Its size in bytes.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}
