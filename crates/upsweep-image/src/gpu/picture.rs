//! How kernels read a picture. Its type and size are parameters, so they cost no variants.

use std::ops::Range;

use upsweep::runtime::plan::sized;
use upsweep::{Error, Result, Slice};
use upsweep_gpu::plan::Span;

use crate::shaders::picture;
use crate::{Format, Size};

/// The most samples that one dispatch weighs: under a second on a small integrated GPU, so short of any watchdog.
const WORK_PER_DISPATCH: u64 = 1 << 32;

/// Cuts `count` items, each of `work` samples, into dispatches, and says of each whether it is [`upsweep_gpu::plan::Dispatch::is_heavy`].
pub(crate) fn dispatches(count: usize, work: usize) -> impl Iterator<Item = (Range<usize>, bool)> {
    let most = (WORK_PER_DISPATCH / work as u64).clamp(1, count as u64) as usize;
    (0..count).step_by(most).map(move |start| {
        let items = start..count.min(start + most);
        let is_heavy = items.len() as u64 * work as u64 > WORK_PER_DISPATCH / 16;
        (items, is_heavy)
    })
}

/// A picture in a buffer.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    /// Of bytes.
    pub span: Span<'a>,
    pub size: Size,
    pub sample_len: usize,
}

impl<'a> Source<'a> {
    /// Checks that `slice` holds a picture of `size`.
    pub fn new<T>(name: &'static str, slice: impl Into<Slice<'a, T>>, size: Size) -> Result<Self> {
        Ok(Self::of(sized(name, slice, size.samples())?, size, size_of::<T>()))
    }

    pub fn of(span: Span<'a>, size: Size, sample_len: usize) -> Self {
        Self { span: span.reinterpret(1), size, sample_len }
    }

    pub fn params(&self) -> picture::Picture {
        let Size { width, height, channels } = self.size;
        let [width, height, channels, bytes] =
            [width, height, channels, self.sample_len].map(|size| size as u32);
        picture::Picture { width, height, channels, bytes }
    }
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
