//! Carries host slices through a GPU, a chunk at a time.
//!
//! A slice may be larger than a binding, or than the card. So each primitive cuts it with [`Chunks`], and joins the
//! chunks' results on the host. Transfers see only bytes, so that they are compiled once and not for every element type.

use std::ops::Range;

use upsweep_gpu::plan::{Player, Scratch, Span, Steps};
use upsweep_gpu::transfer;

use crate::runtime::cpu::{BLOCK, filled};
use crate::runtime::memory::allocate;
use crate::runtime::threads::OnThreads;
use crate::types::words::words_of;
use crate::{Gpu, Item, Result};

/// The most words in a chunk of streamed work: enough to hide a round trip, and little of any card.
const STREAMED_WORDS: u64 = 1 << 25;

/// The most words in a chunk.
pub(crate) fn max_chunk_words(gpu: &Gpu) -> usize {
    (gpu.profile().max_bytes / 4).min(STREAMED_WORDS) as usize
}

/// The chunks of one job, and the device memory that their inputs go through.
pub(crate) struct Chunks<'g> {
    gpu: &'g Gpu,
    total: usize,
    /// The elements in each chunk but the last. It is never 0.
    pub len: usize,
    inputs: Vec<Buffer>,
}

impl<'g> Chunks<'g> {
    /// For `total` elements, of which the widest that the job reads or writes has so many words.
    pub fn new(gpu: &'g Gpu, total: usize, words: usize) -> Self {
        Self::of_len(gpu, total, max_chunk_words(gpu) / words.max(1))
    }

    /// For `total` elements, in chunks of at most `len`.
    pub fn of_len(gpu: &'g Gpu, total: usize, len: usize) -> Self {
        Self { gpu, total, len: len.min(total).max(1), inputs: Vec::new() }
    }

    /// The elements of each chunk.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (total, len) = (self.total, self.len);
        (0..total).step_by(len).map(move |start| start..total.min(start + len))
    }

    /// Device memory for a chunk's elements, as type `T`.
    pub fn buffer<T>(&self) -> Result<Buffer> {
        Buffer::new(self.gpu, self.len * words_of::<T>())
    }

    /// Uploads `inputs`, and submits the steps that `add` makes for them.
    pub async fn run<'s, const N: usize>(
        &'s mut self,
        inputs: [Host<'_>; N],
        add: impl FnOnce(&mut Steps<'s>, [Span<'s>; N]),
    ) -> Result<()> {
        let (gpu, mut steps, mut spans) = (self.gpu, Steps::default(), [Span::default(); N]);
        self.upload(&inputs, &mut spans).await?;
        add(&mut steps, spans);
        Ok(steps.submit(gpu)?)
    }

    async fn upload<'s>(&'s mut self, inputs: &[Host<'_>], spans: &mut [Span<'s>]) -> Result<()> {
        for (at, &input) in inputs.iter().enumerate() {
            let words = |len: usize| (len * input.stride).div_ceil(4);
            if self.inputs.get(at).is_none_or(|buffer| buffer.span().len() < words(input.len)) {
                // The first chunk of an input need not be its largest.
                let len = if self.total > self.len { input.len.max(self.len) } else { input.len };
                self.inputs.truncate(at);
                self.inputs.push(Buffer::new(
                    self.gpu,
                    words(len).min(max_chunk_words(self.gpu)).max(words(input.len)),
                )?);
            }
        }
        for ((buffer, &input), span) in self.inputs.iter().zip(inputs).zip(spans) {
            *span = buffer.put(input).await?;
        }
        Ok(())
    }

    /// Groups the numbers `0..len` by the chunk that each concerns, and keeps them rising within a group. With it, work
    /// that pairs two long slices sends each chunk once, and not once for every chunk of the other slice.
    pub fn grouped(
        &self,
        len: usize,
        chunk_of: &(dyn Fn(usize) -> usize + Sync),
    ) -> Result<ByChunk> {
        let ranges = Vec::from_iter(self.ranges());
        if ranges.len() <= 1 {
            let whole = 0..self.total;
            return Ok(ByChunk {
                positions: filled(len, |at| at)?,
                ends: vec![len],
                ranges: vec![whole],
            });
        }
        // A counting sort. Each group's start advances to its end as the group fills.
        let mut ends = vec![0; ranges.len() + 1];
        (0..len).for_each(|at| ends[chunk_of(at) + 1] += 1);
        (1..ranges.len()).for_each(|chunk| ends[chunk] += ends[chunk - 1]);
        ends.pop();
        let mut positions = allocate(len)?;
        for at in 0..len {
            let next = &mut ends[chunk_of(at)];
            positions[*next] = at;
            *next += 1;
        }
        Ok(ByChunk { positions, ends, ranges })
    }
}

/// What [`Chunks::grouped`] returns.
pub(crate) struct ByChunk {
    positions: Vec<usize>,
    /// Where each group ends.
    ends: Vec<usize>,
    ranges: Vec<Range<usize>>,
}

impl ByChunk {
    /// The elements of each chunk that has a group, and that group.
    pub fn groups(&self) -> impl Iterator<Item = (Range<usize>, &[usize])> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let groups = starts.zip(&self.ends).map(|(start, &end)| &self.positions[start..end]);
        self.ranges.iter().cloned().zip(groups).filter(|(_, group)| !group.is_empty())
    }
}

/// A host slice on its way to the device.
#[derive(Clone, Copy)]
pub(crate) struct Host<'a> {
    bytes: &'a [u8],
    len: usize,
    /// The bytes of an element here, and on the device.
    size: usize,
    stride: usize,
}

impl<'a> Host<'a> {
    /// Each element gets whole words, as `types/words.rs` describes.
    pub fn words<T: Item>(data: &'a [T]) -> Self {
        Self { stride: 4 * words_of::<T>(), ..Self::packed(data) }
    }

    /// The elements go as they are.
    pub fn packed<T: Item>(data: &'a [T]) -> Self {
        Self {
            bytes: bytemuck::cast_slice(data),
            len: data.len(),
            size: size_of::<T>(),
            stride: size_of::<T>(),
        }
    }
}

/// Device memory that is written from the host, or read by it.
pub(crate) struct Buffer {
    gpu: Gpu,
    memory: Scratch,
}

impl Buffer {
    pub fn new(gpu: &Gpu, words: usize) -> Result<Self> {
        Ok(Self { gpu: gpu.clone(), memory: Scratch::new(gpu, "a chunk", words)? })
    }

    pub fn span(&self) -> Span<'_> {
        self.memory.span()
    }

    fn holding(&self, data: Host) -> Span<'_> {
        self.span().reinterpret(data.stride.max(1)).take(data.len)
    }

    /// Uploads `data`, and returns where it lies.
    pub async fn put(&self, data: Host<'_>) -> Result<Span<'_>> {
        let mut widened = Vec::new();
        if data.stride != data.size {
            widened = allocate(data.len * data.stride)?;
            copy_elements((data.bytes, data.size), (&mut widened, data.stride));
        }
        let bytes = if data.stride == data.size { data.bytes } else { &widened };
        transfer::write(&self.gpu, self.memory.buffer(), bytes).await?;
        Ok(self.holding(data))
    }

    /// Fills `data` from the first words, of which each element has whole ones.
    pub async fn get<T: Item>(&self, data: &mut [T]) -> Result<()> {
        self.read(bytemuck::cast_slice_mut(data), size_of::<T>(), 4 * words_of::<T>()).await
    }

    /// Fills `data` from the first bytes.
    pub async fn get_packed<T: Item>(&self, data: &mut [T]) -> Result<()> {
        self.read(bytemuck::cast_slice_mut(data), 1, 1).await
    }

    /// The first `len` elements.
    pub async fn get_vec<T: Item>(&self, len: usize) -> Result<Vec<T>> {
        let mut data = allocate(len)?;
        self.get(&mut data).await?;
        Ok(data)
    }

    /// The first word, as a count.
    pub async fn get_count(&self) -> Result<usize> {
        Ok(self.get_vec::<u32>(1).await?[0] as usize)
    }

    async fn read(&self, bytes: &mut [u8], size: usize, stride: usize) -> Result<()> {
        if size == stride {
            return Ok(transfer::read(&self.gpu, self.memory.buffer(), 0, bytes).await?);
        }
        let mut widened = allocate(bytes.len() / size * stride)?;
        transfer::read(&self.gpu, self.memory.buffer(), 0, &mut widened).await?;
        copy_elements((&widened, stride), (bytes, size));
        Ok(())
    }
}

/// Copies between elements of two sizes. The narrower lies in the last bytes of the wider.
fn copy_elements((from, from_size): (&[u8], usize), (to, to_size): (&mut [u8], usize)) {
    #[inline(always)]
    fn copy(from: &[u8], from_size: usize, to: &mut [u8], to_size: usize) {
        let shared = from_size.min(to_size);
        for (from, to) in from.chunks_exact(from_size).zip(to.chunks_exact_mut(to_size)) {
            to[to_size - shared..].copy_from_slice(&from[from_size - shared..]);
        }
    }
    from.chunks(from_size * BLOCK).zip(to.chunks_mut(to_size * BLOCK)).for_each_on_threads(
        |(from, to)| {
            // The usual sizes are spelt out, so that their loops are vectorised.
            match (from_size, to_size) {
                (1, 4) => copy(from, 1, to, 4),
                (2, 4) => copy(from, 2, to, 4),
                (4, 1) => copy(from, 4, to, 1),
                (4, 2) => copy(from, 4, to, 2),
                _ => copy(from, from_size, to, to_size),
            }
        },
    );
}
