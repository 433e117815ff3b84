//! Slices that have been checked against their buffers.

use std::ops::Range;

use super::Buffer;
use crate::{GpuError, Result};

/// A binding starts at a multiple of this many bytes. It is the coarsest alignment that a device may have.
pub const ALIGNMENT: u64 = 256;

/// A named, untyped slice that lies within its buffer. The default is empty, and stands for a binding that is not used.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    pub(crate) name: &'static str,
    pub(crate) buffer: Option<&'a dyn Buffer>,
    /// In bytes, like `end` and `element`.
    pub(crate) start: u64,
    pub(crate) end: u64,
    pub(crate) element: u64,
}

impl Default for Span<'_> {
    fn default() -> Self {
        Self { name: "", buffer: None, start: 0, end: 0, element: 4 }
    }
}

impl<'a> Span<'a> {
    /// These bytes of a buffer, which must have them, as elements of `element` bytes. Errors call it `name`.
    pub fn of(name: &'static str, buffer: &'a dyn Buffer, bytes: Range<u64>, element: u64) -> Self {
        Self { name, buffer: Some(buffer), start: bytes.start, end: bytes.end, element }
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

    /// Whether both are the same elements of the same buffer.
    pub fn is_same(&self, other: &Span) -> bool {
        self.shares_a_buffer(other)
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
        self.shares_a_buffer(other) && later - later % ALIGNMENT < self.end.min(other.end)
    }

    fn shares_a_buffer(&self, other: &Span) -> bool {
        self.buffer.zip(other.buffer).is_some_and(|(own, other)| own.is(other))
    }

    fn overlaps(&self, other: &Span) -> bool {
        self.shares_a_buffer(other) && self.start.max(other.start) < self.end.min(other.end)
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
