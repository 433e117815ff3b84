//! Carries host slices to a GPU and back, a chunk at a time.
//!
//! An element narrower than a word travels in the word's top bits. Its order, its sign and the
//! wrapping of its sums are then those of the word, and kernels need no narrow variants.

use std::ops::Range;

use upsweep_gpu::scratch::{Scratch, max_bytes};
use upsweep_gpu::span::Span;
use upsweep_gpu::transfer;

use crate::runtime::cpu::{BLOCK, filled};
use crate::runtime::memory::allocate;
use crate::runtime::threads::OnThreads;
use crate::types::element::Scalar;
use crate::{Gpu, Item, Result};

/// The most words in a chunk of streamed work: enough to hide a round trip, and little of any card.
const STREAMED_WORDS: u64 = 1 << 25;

/// How many of `len` words to take at a time; never 0.
pub(crate) fn chunk_len(gpu: &Gpu, len: usize) -> usize {
    chunk_len_of(gpu, len, 1)
}

/// The same for elements of so many words.
pub(crate) fn chunk_len_of(gpu: &Gpu, len: usize, words: usize) -> usize {
    len.min((max_bytes(gpu) / 4).min(STREAMED_WORDS) as usize / words.max(1)).max(1)
}

/// `0..len` in parts of `part`.
pub(crate) fn ranges(len: usize, part: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(part).map(move |start| start..len.min(start + part))
}

/// The numbers `0..len`, grouped by the chunk that each concerns, and rising within each group. With it, work that
/// pairs two long slices sends each chunk once, and not once for every chunk of the other slice.
pub(crate) struct ByChunk {
    positions: Vec<usize>,
    /// Where each group ends.
    ends: Vec<usize>,
}

impl ByChunk {
    pub fn new(
        len: usize,
        chunks: usize,
        chunk_of: impl Fn(usize) -> usize + Sync,
    ) -> Result<Self> {
        if chunks <= 1 {
            return Ok(Self { positions: filled(len, |at| at)?, ends: vec![len] });
        }
        // A counting sort. Each group's start advances to its end as the group fills.
        let mut ends = vec![0; chunks + 1];
        (0..len).for_each(|at| ends[chunk_of(at) + 1] += 1);
        (1..chunks).for_each(|chunk| ends[chunk] += ends[chunk - 1]);
        ends.pop();
        let mut positions = allocate(len)?;
        for at in 0..len {
            let next = &mut ends[chunk_of(at)];
            positions[*next] = at;
            *next += 1;
        }
        Ok(Self { positions, ends })
    }

    /// Each chunk that has any, with its group.
    pub fn groups(&self) -> impl Iterator<Item = (usize, &[usize])> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let groups = starts.zip(&self.ends).map(|(start, &end)| &self.positions[start..end]);
        groups.enumerate().filter(|(_, group)| !group.is_empty())
    }
}

/// Chunk `index` of `0..len`, in parts of `part`.
pub(crate) fn range_of(index: usize, len: usize, part: usize) -> Range<usize> {
    index * part..len.min((index + 1) * part)
}

pub(crate) const fn words_of<T>() -> usize {
    size_of::<T>().div_ceil(4)
}

/// The bytes below an element in its words.
const fn spare_bytes<T>() -> usize {
    4 * words_of::<T>() - size_of::<T>()
}

pub(crate) fn as_words<T: Item>(element: T) -> Vec<u32> {
    let mut words = vec![0; words_of::<T>()];
    bytemuck::cast_slice_mut(&mut words)[spare_bytes::<T>()..]
        .copy_from_slice(bytemuck::bytes_of(&element));
    words
}

/// The bits below an element of type `T` in its word.
pub(crate) const fn spare_bits<T: Scalar>() -> u32 {
    32_u32.saturating_sub(T::WIDTH)
}

pub(crate) fn to_word<T: Scalar>(element: T) -> u32 {
    (element.raw().into() as u32) << spare_bits::<T>()
}

pub(crate) fn from_word<T: Scalar>(word: u32) -> T {
    T::from_raw((word >> spare_bits::<T>()).into())
}

/// Device memory for one chunk.
pub(crate) struct Chunk {
    gpu: Gpu,
    memory: Scratch,
}

impl Chunk {
    pub fn new(gpu: &Gpu, words: usize) -> Result<Self> {
        Ok(Self { gpu: gpu.clone(), memory: Scratch::new(gpu, "a chunk", words)? })
    }

    /// For `len` elements.
    pub fn of<T>(gpu: &Gpu, len: usize) -> Result<Self> {
        Self::new(gpu, len * words_of::<T>())
    }

    pub fn span(&self) -> Span<'_> {
        self.memory.span()
    }

    /// Uploads `data` with whole words to an element, and returns where it lies.
    pub async fn put<T: Item>(&self, data: &[T]) -> Result<Span<'_>> {
        if spare_bytes::<T>() == 0 {
            return self.put_packed(data).await;
        }
        let (stride, mut bytes) =
            (4 * words_of::<T>(), allocate::<u8>(4 * words_of::<T>() * data.len())?);
        bytes.chunks_mut(stride * BLOCK).zip(data.chunks(BLOCK)).for_each_on_threads(
            |(bytes, data)| {
                for (words, element) in bytes.chunks_exact_mut(4 * words_of::<T>()).zip(data) {
                    words[spare_bytes::<T>()..].copy_from_slice(bytemuck::bytes_of(element));
                }
            },
        );
        Ok(self.put_packed(&bytes).await?.reinterpret(stride))
    }

    /// Uploads `data` as it is, and returns where it lies.
    pub async fn put_packed<T: Item>(&self, data: &[T]) -> Result<Span<'_>> {
        transfer::write(&self.gpu, self.memory.buffer(), bytemuck::cast_slice(data)).await?;
        Ok(self.span().reinterpret(size_of::<T>().max(1)).take(data.len()))
    }

    /// Fills `data` from the first words.
    pub async fn get<T: Item>(&self, data: &mut [T]) -> Result<()> {
        if spare_bytes::<T>() == 0 {
            return self.get_packed(data).await;
        }
        let (stride, mut bytes) =
            (4 * words_of::<T>(), allocate::<u8>(4 * words_of::<T>() * data.len())?);
        self.get_packed(&mut bytes).await?;
        data.chunks_mut(BLOCK).zip(bytes.chunks(stride * BLOCK)).for_each_on_threads(
            |(data, bytes)| {
                for (element, words) in data.iter_mut().zip(bytes.chunks_exact(4 * words_of::<T>()))
                {
                    *element = bytemuck::pod_read_unaligned(&words[spare_bytes::<T>()..]);
                }
            },
        );
        Ok(())
    }

    /// Fills `data` from the first bytes.
    pub async fn get_packed<T: Item>(&self, data: &mut [T]) -> Result<()> {
        Ok(transfer::read(&self.gpu, self.memory.buffer(), 0, bytemuck::cast_slice_mut(data))
            .await?)
    }

    /// The first `len` elements.
    pub async fn get_vec<T: Item>(&self, len: usize) -> Result<Vec<T>> {
        let mut data = allocate(len)?;
        self.get(&mut data).await?;
        Ok(data)
    }

    pub async fn get_words<const N: usize>(&self) -> Result<[u32; N]> {
        let mut words = [0; N];
        self.get(&mut words).await?;
        Ok(words)
    }
}
