//! Carries host slices to a GPU and back, a chunk at a time.
//!
//! An element narrower than a word travels in the word's top bits. Its order, its sign and the
//! wrapping of its sums are then those of the word, and kernels need no narrow variants.

use rayon::prelude::*;
use upsweep_gpu::scratch::{Scratch, max_bytes};
use upsweep_gpu::span::Span;
use upsweep_gpu::transfer;

use crate::cpu::{BLOCK, allocate};
use crate::element::Scalar;
use crate::{Gpu, Result};

/// The most words in a chunk of streamed work: enough to hide a round trip, and little of any card.
const STREAMED_WORDS: u64 = 1 << 25;

/// How many of `len` words to take at a time; never 0.
pub(crate) fn chunk_len(gpu: &Gpu, len: usize) -> usize {
    len.clamp(1, (max_bytes(gpu) / 4).min(STREAMED_WORDS) as usize)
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

    pub fn span(&self) -> Span<'_> {
        self.memory.span()
    }

    /// Uploads `data` with an element to a word, and returns where it lies.
    pub async fn put<T: Scalar>(&self, data: &[T]) -> Result<Span<'_>> {
        if T::WIDTH == 32 {
            return self.put_packed(data).await;
        }
        let words: Vec<_> = data.par_iter().with_min_len(BLOCK).map(|&x| to_word(x)).collect();
        self.put_packed(&words).await
    }

    /// Uploads `data` as it is, and returns where it lies.
    pub async fn put_packed<T: Scalar>(&self, data: &[T]) -> Result<Span<'_>> {
        transfer::write(&self.gpu, self.memory.buffer(), bytemuck::cast_slice(data)).await?;
        Ok(self.span().reinterpret(size_of::<T>()).take(data.len()))
    }

    /// Fills `data` from the first words.
    pub async fn get<T: Scalar>(&self, data: &mut [T]) -> Result<()> {
        if T::WIDTH == 32 {
            return self.get_packed(data).await;
        }
        let mut words = allocate::<u32>(data.len())?;
        self.get_packed(&mut words).await?;
        let pairs = data.par_iter_mut().zip(words).with_min_len(BLOCK);
        pairs.for_each(|(element, word)| *element = from_word(word));
        Ok(())
    }

    /// Fills `data` from the first bytes.
    pub async fn get_packed<T: Scalar>(&self, data: &mut [T]) -> Result<()> {
        Ok(transfer::read(&self.gpu, self.memory.buffer(), 0, bytemuck::cast_slice_mut(data))
            .await?)
    }

    /// The first `len` words, as elements.
    pub async fn get_vec<T: Scalar>(&self, len: usize) -> Result<Vec<T>> {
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
