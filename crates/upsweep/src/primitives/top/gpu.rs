use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::Shape;

use super::block_len;
use crate::primitives::sort::kernels::SortKernels;
use crate::runtime::chunks::{Chunk, chunk_len_of, ranges, words_of};
use crate::runtime::memory;
use crate::runtime::plan::keys::Keys;
use crate::runtime::plan::types::plan_types;
use crate::types::element::Kind;
use crate::types::order::Order;
use crate::wgpu::CommandEncoder;
use crate::{Element, Gpu, Len, Result, Slice, SortOptions, Word, runtime::plan};

const SHAPE: Shape = Shape::new(256, 4);
/// The words of a block for each thread of its team.
const SHARE: usize = 64;

#[derive(Debug)]
struct TopKernels {
    top: usize,
    block: usize,
    key_words: usize,
    best_of_blocks: Kernel,
    list_candidates: Kernel,
    write_top: Kernel,
    sort_ranks: SortKernels,
    sort_chosen: SortKernels,
    ranks: Scratch,
    chosen: Scratch,
    indices: Scratch,
}

impl TopKernels {
    fn new(gpu: &Gpu, keys: Keys, top: usize, capacity: usize) -> Result<Self> {
        let (block, program) = (block_len(capacity, top), |name, buffers| {
            keys.program(gpu, name, SHAPE, buffers).with_length()
        });
        let (blocks, chosen) = (capacity.div_ceil(block), top.min(capacity.div_ceil(block)));
        let best = program("best of blocks", &["ranks"])
            .quads("input")
            .params(&["block", "blocks", "team"]);
        let list = program("list candidates", &["keys", "ranks"])
            .buffers(&["chosen", "indices"])
            .params(&["block", "candidates"]);
        let write = program("write top", &["keys", "top_keys"])
            .buffers(&["indices", "top_indices"])
            .params(&["top"]);
        let (most, whole) = (blocks.max(chosen * block), Keys::plain(Kind::Unsigned, 1));
        let by_block = Order {
            bits: blocks.next_power_of_two().ilog2().max(1).next_multiple_of(16),
            ..whole.order
        };
        Ok(Self {
            top,
            block,
            key_words: keys.words,
            best_of_blocks: best.include(include_str!("best_of_blocks.wgsl")).compile()?,
            list_candidates: list.include(include_str!("list_candidates.wgsl")).compile()?,
            write_top: write.include(include_str!("write_top.wgsl")).compile()?,
            sort_ranks: SortKernels::new(gpu, Keys::plain(Kind::Unsigned, keys.words), 1, most)?,
            sort_chosen: SortKernels::new(gpu, Keys { order: by_block, ..whole }, 0, chosen)?,
            ranks: Scratch::new(gpu, "ranks", most * keys.words)?,
            chosen: Scratch::new(gpu, "blocks", blocks)?,
            indices: Scratch::new(gpu, "candidates", chosen * block)?,
        })
    }

    fn steps<'a>(
        &'a self,
        keys: Span<'a>,
        [top_keys, top_indices]: [Span<'a>; 2],
        length: Length<'a>,
    ) -> Steps<'a> {
        let (blocks, threads, mut steps) =
            (length.bound.div_ceil(self.block), SHAPE.workgroup as usize, Steps::default());
        let (chosen, ranks) =
            (self.top.min(blocks), self.ranks.span().reinterpret(4 * self.key_words));
        let team = (self.block * self.key_words / SHARE).clamp(1, threads);
        steps
            .call(&self.best_of_blocks, (blocks * team).div_ceil(threads))
            .bind_all([("input", keys), ("ranks", ranks)])
            .set_sizes([("block", self.block), ("blocks", blocks), ("team", team)])
            .length(length);
        self.sort_ranks.add(
            &mut steps,
            ranks.take(blocks),
            Some(self.chosen.span()),
            true,
            Length::exactly(blocks),
        );
        self.sort_chosen.add(
            &mut steps,
            self.chosen.span().take(chosen),
            None,
            false,
            Length::exactly(chosen),
        );

        let (candidates, indices) = (chosen * self.block, self.indices.span());
        steps
            .call(&self.list_candidates, candidates.div_ceil(threads))
            .bind_all([
                ("keys", keys),
                ("ranks", ranks),
                ("chosen", self.chosen.span()),
                ("indices", indices),
            ])
            .set_sizes([("block", self.block), ("candidates", candidates)])
            .length(length);
        self.sort_ranks.add(
            &mut steps,
            ranks.take(candidates),
            Some(indices),
            false,
            Length::exactly(candidates),
        );
        let top = self.top.min(length.bound);
        steps
            .call(&self.write_top, top.div_ceil(threads))
            .bind_all([
                ("keys", keys),
                ("indices", indices),
                ("top_keys", top_keys),
                ("top_indices", top_indices),
            ])
            .set("top", top as u32)
            .length(length);
        steps
    }

    fn scratch_bytes(&self) -> u64 {
        self.sort_ranks.scratch_bytes()
            + self.sort_chosen.scratch_bytes()
            + self.ranks.bytes()
            + self.chosen.bytes()
            + self.indices.bytes()
    }
}

plan_types! {
    /// A plan that finds the first keys of a sort, reading the input once. See [`crate::Device::top_k`].
    TopK<K>(TopKernels), TopKBuilder((usize, SortOptions))
}

impl<K: Word> TopKBuilder<K> {
    /// See [`SortOptions::descending`].
    pub fn descending(self) -> Self {
        Self { settings: (self.settings.0, self.settings.1.descending()), ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<TopK<K>> {
        let (top, options) = self.settings;
        self.finish(gpu, |capacity| {
            TopKernels::new(gpu, Keys::of::<K>(Order::new::<K>(options)?), top, capacity)
        })
    }
}

impl<K: Word> TopK<K> {
    /// Starts a plan for so many keys.
    pub fn builder(top: usize) -> TopKBuilder<K> {
        TopKBuilder::with((top, SortOptions::new()))
    }

    /// Records the writing of the first keys to `output`, in order, and of their `indices`. With fewer keys than that, it writes them all.
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        keys: impl Into<Slice<'a, K>>,
        output: impl Into<Slice<'a, K>>,
        indices: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [keys]) = plan::resolve(len, self.capacity, [Span::new("keys", keys)?])?;
        let top = self.kernels.top.min(length.bound);
        let outputs = [plan::sized("output", output, top)?, plan::sized("indices", indices, top)?];
        plan::check_disjoint(&outputs, &[keys], length)?;
        Ok(self.kernels.steps(keys, outputs, length).record(&self.gpu, encoder)?)
    }
}

/// The indices of the first keys of each chunk.
pub(super) async fn of_each_chunk<K: Element>(
    gpu: &Gpu,
    keys: &[K],
    top: usize,
    order: Order,
) -> Result<Vec<usize>> {
    let len = chunk_len_of(gpu, keys.len(), words_of::<K>());
    let (top, mut candidates) = (top.min(len), Vec::new());
    let kernels = TopKernels::new(gpu, Keys::of::<K>(order), top, len)?;
    let (given, found, indices) =
        (Chunk::of::<K>(gpu, len)?, Chunk::of::<K>(gpu, top)?, Chunk::new(gpu, top)?);
    for part in ranges(keys.len(), len) {
        kernels
            .steps(
                given.put(&keys[part.clone()]).await?,
                [found.span(), indices.span()],
                Length::exactly(part.len()),
            )
            .submit(gpu)?;
        let found = indices.get_vec::<u32>(top.min(part.len())).await?;
        memory::extend(
            &mut candidates,
            found.into_iter().map(|index| part.start + index as usize),
        )?;
    }
    Ok(candidates)
}
