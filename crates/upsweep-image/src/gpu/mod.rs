//! Frames and pictures in buffers and textures. What is public serves the project's other crates, and is not stable.

pub(crate) mod picture;
mod storage;
mod texture;

use upsweep::runtime::plan::sized;
use upsweep::{Error, Gpu, Result, Slice};
use upsweep_gpu::program::Program;
use upsweep_gpu::span::Span;
use upsweep_gpu::tuning::Shape;

pub use self::storage::{Storage, writer_groups};
pub use self::texture::Texels;
use crate::Format;

pub(crate) const SUMMIT: &str = include_str!("summit.wgsl");

/// Starts any of this crate's kernels.
pub(crate) fn trusted<'a>(gpu: &'a Gpu, name: &'static str, shape: Shape) -> Program<'a> {
    // SAFETY: each loop in this crate's kernels counts to a bound that comes from a picture's checked size, or from a
    // count that is clamped to it.
    unsafe { Program::trusted(gpu, name, shape) }
}

/// The first `len` bytes of an argument, which must start at a whole sample of `format`.
pub(crate) fn frames_in<'a>(
    name: &'static str,
    slice: Slice<'a, u8>,
    format: &Format,
    len: usize,
) -> Result<Span<'a>> {
    let span = sized(name, slice, len)?;
    let is_aligned = span.starts_at_multiple_of(format.sample_len());
    is_aligned
        .then_some(span)
        .ok_or_else(|| Error::invalid(name, "samples of two bytes must start at an even one"))
}
