//! Frames and pictures in buffers and textures. What is public serves the project's other crates, and is not stable.

pub(crate) mod picture;
mod storage;
mod texture;

use upsweep::parts::{invalid, sized};
use upsweep::{Result, Slice};
use upsweep_gpu::span::Span;

pub use self::storage::{Storage, writer_groups};
pub use self::texture::Texels;
use crate::Format;

pub(crate) const SUMMIT: &str = include_str!("summit.wgsl");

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
        .ok_or_else(|| invalid(name, "samples of two bytes must start at an even one"))
}
