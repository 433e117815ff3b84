//! Frames and pictures in buffers and textures. What is public serves the project's other crates, and is not stable.

pub(crate) mod picture;
mod storage;
mod texture;

use upsweep::runtime::plan::sized;
use upsweep::{Error, Result, Slice};
use upsweep_gpu::plan::{Player, Program, Shape, Span};

pub use self::storage::{Storage, frame_params, writer_groups};
pub use self::texture::Texels;
use crate::Format;

/// Starts any of this crate's kernels.
pub(crate) fn program(gpu: &dyn Player, shape: Shape) -> Program<'_> {
    // SAFETY: each loop in this crate's kernels counts to a bound that comes from a picture's checked size, or from a
    // count that is clamped to it.
    unsafe { Program::trusted(gpu, shape) }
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
