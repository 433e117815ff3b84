//! Slices that have been checked against their buffers.

use wgpu::BufferUsages;

use crate::steps::ALIGNMENT;
use crate::{GpuError, Result, Slice};

/// A named, untyped slice that lies within its buffer.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    name: &'static str,
    pub(crate) buffer: &'a wgpu::Buffer,
    /// In bytes, like `end` and `element`.
    pub(crate) start: u64,
    pub(crate) end: u64,
    pub(crate) element: u64,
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
        Ok(Self { name, buffer, start: start * element, end: end * element, element })
    }

    pub(crate) fn words(name: &'static str, buffer: &'a wgpu::Buffer) -> Self {
        Self { name, buffer, start: 0, end: buffer.size(), element: 4 }
    }

    /// What errors call it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        ((self.end - self.start) / self.element) as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// The first `len` elements, or all if there are fewer.
    #[must_use]
    pub fn take(self, len: usize) -> Self {
        Self { end: self.start + self.len().min(len) as u64 * self.element, ..self }
    }

    /// All but the first `len` elements.
    #[must_use]
    pub fn skip(self, len: usize) -> Self {
        Self { start: self.take(len).end, ..self }
    }

    /// The same bytes as elements of `element` bytes.
    #[must_use]
    pub fn reinterpret(self, element: usize) -> Self {
        Self { element: element as u64, ..self }
    }

    /// Elements narrower than a word as bytes, and others as they are.
    #[must_use]
    pub fn narrow_as_bytes(self) -> Self {
        if self.element < 4 { self.reinterpret(1) } else { self }
    }

    /// Whether its first byte is at a multiple of `bytes`.
    pub fn starts_at_multiple_of(&self, bytes: usize) -> bool {
        self.start.is_multiple_of(bytes as u64)
    }

    /// The same bytes as a slice of `T`, whose size they must start at a multiple of.
    pub fn as_slice<T>(&self) -> Slice<'a, T> {
        let [start, end] = [self.start, self.end].map(|byte| byte as usize / size_of::<T>());
        Slice::new(self.buffer).range(start..end)
    }

    /// Whether both are the same elements of the same buffer.
    pub fn is_same(&self, other: &Span) -> bool {
        self.buffer == other.buffer
            && (self.start, self.end, self.element) == (other.start, other.end, other.element)
    }

    /// If `later` follows within this one's last block: one span over the two, and the bytes before `later` in it.
    pub fn joined_with(self, later: Span) -> Option<(Self, usize)> {
        (self.end <= later.start && self.shares_a_block(&later))
            .then(|| (Self { end: later.end, ..self }, (later.start - self.start) as usize))
    }

    /// Whether their bindings, which start at multiples of [`ALIGNMENT`], would overlap. A browser forbids that.
    pub(crate) fn shares_a_block(&self, other: &Span) -> bool {
        let later = self.start.max(other.start);
        self.buffer == other.buffer && later - later % ALIGNMENT < self.end.min(other.end)
    }

    fn overlaps(&self, other: &Span) -> bool {
        self.buffer == other.buffer && self.start.max(other.start) < self.end.min(other.end)
    }
}

/// Checks that nothing `written` shares a byte with anything else `written` or `read`.
pub fn check_disjoint<'a>(
    written: &[Span<'a>],
    read: impl IntoIterator<Item = Span<'a>> + Clone,
) -> Result<()> {
    for (index, span) in written.iter().enumerate() {
        let mut others = written[..index].iter().copied().chain(read.clone());
        if let Some(other) = others.find(|other| span.overlaps(other)) {
            return Err(GpuError::Overlap { written: span.name, other: other.name });
        }
    }
    Ok(())
}
