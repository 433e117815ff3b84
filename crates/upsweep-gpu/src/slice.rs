use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use wgpu::BufferUsages;

use crate::plan::Span;
use crate::player::as_wgpu;
use crate::{GpuError, Result};

/// A run of elements of type `T` in a buffer. It may start at any element and have any length.
///
/// A `&wgpu::Buffer` converts into a slice of its whole length. Making a slice never fails: one
/// that reaches past its buffer is refused by the call that it is given to.
#[derive(Debug)]
pub struct Slice<'a, T> {
    pub(crate) buffer: &'a wgpu::Buffer,
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// Where the buffer ends, or the slice that this one was cut from.
    pub(crate) available: u64,
    element: PhantomData<T>,
}

impl<'a, T> Slice<'a, T> {
    /// All of `buffer`.
    pub fn new(buffer: &'a wgpu::Buffer) -> Self {
        let end = buffer.size() / size_of::<T>().max(1) as u64;
        Self { buffer, start: 0, end, available: end, element: PhantomData }
    }

    /// The elements of this slice in `range`.
    #[must_use]
    pub fn range(self, range: impl RangeBounds<usize>) -> Self {
        let at = |index: &usize| self.start.saturating_add(*index as u64);
        let start = match range.start_bound() {
            Bound::Included(index) => at(index),
            Bound::Excluded(index) => at(index).saturating_add(1),
            Bound::Unbounded => self.start,
        };
        let end = match range.end_bound() {
            Bound::Included(index) => at(index).saturating_add(1),
            Bound::Excluded(index) => at(index),
            Bound::Unbounded => self.end,
        };
        Self { start, end, available: self.available.min(self.end), ..self }
    }

    /// The one element at `index`, as a count or a result takes.
    #[must_use]
    pub fn at(self, index: usize) -> Self {
        self.range(index..=index)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        usize::try_from(self.end.saturating_sub(self.start)).unwrap_or(usize::MAX)
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> Clone for Slice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<'_, T> {}

impl<'a, T> From<&'a wgpu::Buffer> for Slice<'a, T> {
    fn from(buffer: &'a wgpu::Buffer) -> Self {
        Self::new(buffer)
    }
}

impl<'a> Span<'a> {
    /// Checks that a kernel can use `slice`. Errors call it `name`.
    pub fn new<T>(name: &'static str, slice: impl Into<Slice<'a, T>>) -> Result<Self> {
        Self::with_usage(name, slice.into(), BufferUsages::STORAGE, "STORAGE")
    }

    pub(crate) fn with_usage<T>(
        name: &'static str,
        slice: Slice<'a, T>,
        flag: BufferUsages,
        usage: &'static str,
    ) -> Result<Self> {
        let Slice { buffer, start, end, .. } = slice;
        let element = size_of::<T>().max(1) as u64;
        // Bindings and copies take whole words, so a buffer's last odd bytes are out of reach.
        let available = slice.available.min((buffer.size() & !3) / element);
        if start > end || end > available {
            return Err(GpuError::OutOfBounds { slice: name, start, end, available });
        }
        if !buffer.usage().contains(flag) {
            return Err(GpuError::MissingUsage { slice: name, usage });
        }
        Ok(Self::of(name, buffer, start * element..end * element, element))
    }

    /// The same bytes as a slice of `T`, whose size they must start at a multiple of.
    pub fn as_slice<T>(&self) -> Slice<'a, T> {
        let [start, end] = [self.start, self.end].map(|byte| byte as usize / size_of::<T>());
        Slice::new(as_wgpu(self.buffer.expect("it was made from a buffer"))).range(start..end)
    }
}

/// A slice that a plan keeps hold of.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct OwnedSlice<T> {
    buffer: wgpu::Buffer,
    bounds: [u64; 3],
    element: PhantomData<T>,
}

impl<T> OwnedSlice<T> {
    pub fn new(Slice { buffer, start, end, available, element }: Slice<T>) -> Self {
        Self { buffer: buffer.clone(), bounds: [start, end, available], element }
    }

    pub fn slice(&self) -> Slice<'_, T> {
        let [start, end, available] = self.bounds;
        Slice { buffer: &self.buffer, start, end, available, element: PhantomData }
    }
}

/// How many elements a recorded call works on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Len<'a> {
    /// The whole input slice.
    All,
    /// This many from the start of the input slice.
    Exactly(usize),
    /// As many as the first element of this slice says when the work runs, clamped to the plan's
    /// capacity and to the input slice.
    OnGpu(Slice<'a, u32>),
}
