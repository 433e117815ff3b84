use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Steps};
use upsweep_gpu::tuning::{Shape, Tuning};

use crate::primitives::segments::gpu::{Index, Segments};
use crate::primitives::sort::{Pairs, chunked};
use crate::runtime::chunks::{Chunk, chunk_len_of, words_of};
use crate::runtime::plan::keys::{Keys, type_of};
use crate::runtime::plan::types::{order_settings, plan_types};
use crate::types::order::Order;
use crate::wgpu::CommandEncoder;
use crate::{
    Element, Gpu, Item, Len, Result, Slice, SortOptions, Word, primitives::segments, runtime::plan,
};

const SHAPE: Shape = Shape { groups: 4096, ..Shape::new(256, 4) };
/// Keys that are sorted by counting.
const RUN: usize = 64;
/// Where the runs of a tile may start. The last one then still fits its workgroup.
const STARTS: usize = SHAPE.tile() - RUN;
/// Up to so many keys, a round with nothing to merge costs nearly as much as any other.
const SHORT: usize = 1 << 21;

#[derive(Debug)]
struct Sorter {
    /// The log2 of the pieces that a round merges.
    way_bits: u32,
    index: Index,
    sort_runs: Kernel,
    merge_runs: Kernel,
    spare_keys: Scratch,
    spare_values: Scratch,
    tile_rounds: Scratch,
}

impl Sorter {
    fn new(gpu: &Gpu, keys: Keys, value_words: usize, capacity: usize) -> Result<Self> {
        let ways = if capacity <= SHORT { Tuning::of(gpu).short_ways } else { 2 };
        let way_bits = ways.ilog2();
        let compile = |name, file| {
            Index::declare(keys.program(gpu, name, SHAPE, &["own_keys", "spare_keys"]))
                .typed("values", type_of(value_words))
                .typed("spare_values", type_of(value_words))
                .buffers(&["tile_rounds"])
                .params(&["round"])
                .constant("RUN", RUN as u32)
                .constant("WAY_BITS", way_bits)
                .constant("AT_ONCE", 4)
                .constant("STARTS", STARTS as u32)
                .flag("WITH_VALUES", value_words > 0)
                .include(&format!("alias Payload = {};\n", type_of(value_words)))
                .include(include_str!("runs.wgsl"))
                .include(file)
                .compile()
        };
        Ok(Self {
            way_bits,
            index: Index::new(gpu, STARTS, capacity)?,
            sort_runs: compile("sort runs", include_str!("sort_runs.wgsl"))?,
            merge_runs: compile("merge runs", include_str!("merge_runs.wgsl"))?,
            spare_keys: Scratch::new(gpu, "spare keys", capacity * keys.words)?,
            spare_values: Scratch::new(gpu, "spare values", capacity * value_words)?,
            tile_rounds: Scratch::new(
                gpu,
                "the tiles' rounds",
                plan::tile_count(capacity, STARTS),
            )?,
        })
    }

    fn steps<'a>(
        &'a self,
        keys: Span<'a>,
        values: Option<Span<'a>>,
        segments: Segments<'a>,
    ) -> Steps<'a> {
        let (tiles, mut steps) = (keys.len().div_ceil(STARTS), Steps::default());
        let (_, segments) = self.index.add(&mut steps, segments, keys.len());
        let bind = |call: &mut Call<'a>| {
            let spares = [
                ("spare_keys", self.spare_keys.span()),
                ("spare_values", self.spare_values.span()),
            ];
            call.bind_all(segments)
                .bind_all(spares)
                .bind_all([("own_keys", keys), ("tile_rounds", self.tile_rounds.span())])
                .bind("values", values);
        };
        bind(steps.call(&self.sort_runs, tiles));
        let doublings = keys.len().div_ceil(RUN).next_power_of_two().ilog2();
        for round in 0..doublings.div_ceil(self.way_bits) {
            bind(
                steps.call(&self.merge_runs, tiles.min(SHAPE.groups as usize)).set("round", round),
            );
        }
        steps
    }

    fn scratch_bytes(&self) -> u64 {
        self.index.scratch_bytes()
            + self.spare_keys.bytes()
            + self.spare_values.bytes()
            + self.tile_rounds.bytes()
    }
}

plan_types! {
    /// A plan that sorts each segment in place, stably. A segment above 64 keys takes up to a round for each doubling.
    SegmentedSort<K, V = ()>(Sorter), SegmentedSortBuilder(SortOptions)
}

impl<K: Word, V: Item> SegmentedSortBuilder<K, V> {
    order_settings!();

    /// Moves a value of type `W` with each key.
    pub fn values<W: Word>(self) -> SegmentedSortBuilder<K, W> {
        SegmentedSortBuilder {
            capacity: self.capacity,
            ..SegmentedSortBuilder::with(self.settings)
        }
    }

    /// Compiles the kernels and allocates the scratch: one copy of keys and values.
    pub fn build(&self, gpu: &Gpu) -> Result<SegmentedSort<K, V>> {
        self.finish(gpu, |capacity| {
            Sorter::new(
                gpu,
                Keys::of::<K>(Order::new::<K>(self.settings)?),
                words_of::<V>(),
                capacity,
            )
        })
    }
}

impl<K: Word> SegmentedSort<K> {
    /// Starts a plan.
    pub fn builder() -> SegmentedSortBuilder<K> {
        SegmentedSortBuilder::with(SortOptions::new())
    }

    /// Records the sorting of each segment. The offsets are those of [`crate::SegmentedReduce::record`].
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        keys: impl Into<Slice<'a, K>>,
        offsets: impl Into<Slice<'a, u32>>,
        segments: Len<'a>,
    ) -> Result<()> {
        self.record_spans(
            encoder,
            &[Span::new("keys", keys)?.take(self.capacity)],
            Segments::new(offsets.into(), segments)?,
        )
    }
}

impl<K: Word, V: Word> SegmentedSort<K, V> {
    /// Records the sorting of each segment, and the moving of `values` with the keys.
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        offsets: impl Into<Slice<'a, u32>>,
        segments: Len<'a>,
    ) -> Result<()> {
        let keys = Span::new("keys", keys)?.take(self.capacity);
        self.record_spans(
            encoder,
            &[keys, plan::sized("values", values, keys.len())?],
            Segments::new(offsets.into(), segments)?,
        )
    }
}

impl<K, V> SegmentedSort<K, V> {
    fn record_spans(
        &self,
        encoder: &mut CommandEncoder,
        spans: &[Span],
        segments: Segments,
    ) -> Result<()> {
        plan::check_disjoint(spans, &[segments.offsets], segments.count)?;
        Ok(self
            .kernels
            .steps(spans[0], spans.get(1).copied(), segments)
            .record(&self.gpu, encoder)?)
    }
}

/// Chunks end where segments do. A segment above a chunk has a sort of its own.
pub(super) async fn in_chunks<K: Element, V: Item>(
    gpu: &Gpu,
    mut pairs: Pairs<'_, K, V>,
    offsets: &[usize],
    order: Order,
) -> Result<()> {
    let (len, mut start) = (chunk_len_of(gpu, pairs.len(), 2), 0);
    let sorter = Sorter::new(gpu, Keys::of::<K>(order), words_of::<V>(), len)?;
    let (keys, values, starts) =
        (Chunk::of::<K>(gpu, len)?, Chunk::of::<V>(gpu, len)?, Chunk::new(gpu, len + 1)?);
    while pairs.len() > 0 {
        let beyond = offsets.partition_point(|&offset| offset <= start + len);
        let end = offsets[if offsets[beyond - 1] > start { beyond - 1 } else { beyond }];
        let part = pairs.split_off(end - start);
        if part.len() > len {
            chunked::sort(gpu, part, order).await?;
        } else {
            let segments =
                Segments::all_of(starts.put(&segments::clipped(offsets, &(start..end))?.1).await?);
            sorter
                .steps(keys.put(part.keys).await?, Some(values.put(part.values).await?), segments)
                .submit(gpu)?;
            chunked::fetch(part, [&keys, &values]).await?;
        }
        start = end;
    }
    Ok(())
}
