//! Device memory that the library owns.

use wgpu::BufferUsages;

use crate::span::Span;
use crate::{Gpu, GpuError, Result};

/// The usages of every buffer that the library makes for data.
pub(crate) const DATA: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

/// The most bytes that one slice can have on this device.
pub fn max_bytes(gpu: &Gpu) -> u64 {
    let limits = &gpu.shared.limits;
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) & !3
}

/// Checks that `bytes` bytes fit one slice.
pub fn check_fits(gpu: &Gpu, what: &'static str, bytes: u64) -> Result<()> {
    GpuError::check_limit(what, bytes, max_bytes(gpu), "bytes in one binding")
}

/// A buffer of words that fits one binding.
#[derive(Debug)]
pub struct Scratch {
    name: &'static str,
    buffer: wgpu::Buffer,
}

impl Scratch {
    /// Allocates `words` words, which start as zero.
    pub fn new(gpu: &Gpu, name: &'static str, words: usize) -> Result<Self> {
        let bytes = words as u64 * 4;
        check_fits(gpu, name, bytes)?;
        Ok(Self { name, buffer: gpu.create_buffer(name, bytes, DATA)? })
    }

    /// Allocates room for `words`, and sends them through the queue.
    pub fn with_words(gpu: &Gpu, name: &'static str, words: &[u32]) -> Result<Self> {
        let scratch = Self::new(gpu, name, words.len())?;
        gpu.guarded(|| gpu.queue().write_buffer(&scratch.buffer, 0, bytemuck::cast_slice(words)))?;
        Ok(scratch)
    }

    /// All of it, for a kernel.
    pub fn span(&self) -> Span<'_> {
        Span::words(self.name, &self.buffer)
    }

    /// The buffer, for a transfer.
    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    /// Its size in bytes.
    pub fn bytes(&self) -> u64 {
        self.buffer.size()
    }
}
