use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::Shape;

use crate::runtime::chunks::{ByChunk, Chunk, chunk_len_of, range_of, words_of};
use crate::runtime::cpu::filled;
use crate::runtime::memory::allocate;
use crate::runtime::plan::keys::Keys;
use crate::runtime::plan::types::{order_settings, plan_types};
use crate::types::order::Order;
use crate::wgpu::CommandEncoder;
use crate::{Element, Gpu, Len, Result, Slice, SortOptions, Word, runtime::plan};

const SHAPE: Shape = Shape::new(256, 1);

/// The most queries in a chunk. Each makes up to 25 loads that miss the cache, so more could meet a watchdog.
const MOST_QUERIES: usize = 1 << 22;

#[derive(Debug)]
struct Searcher(Kernel);

impl Searcher {
    fn new(gpu: &Gpu, keys: Keys) -> Result<Self> {
        let program = keys
            .program(gpu, "search", SHAPE, &["keys", "queries"])
            .buffers(&["places"])
            .params(&["counts_equals"]);
        Ok(Self(program.with_two_lengths().include(include_str!("search.wgsl")).compile()?))
    }

    fn steps<'a>(
        &'a self,
        [keys, queries, places]: [Span<'a>; 3],
        lengths: [Length<'a>; 2],
        counts_equals: bool,
    ) -> Steps<'a> {
        let mut steps = Steps::default();
        steps
            .call(&self.0, queries.len().div_ceil(SHAPE.tile()))
            .bind_all([("keys", keys), ("queries", queries), ("places", places)])
            .set("counts_equals", counts_equals.into())
            .two_lengths([lengths[1], lengths[0]]);
        steps
    }

    fn scratch_bytes(&self) -> u64 {
        0
    }
}

plan_types! {
    /// A plan that finds the places of queries among sorted keys. Its capacity is of each. See [`crate::Device::lower_bound`].
    Search<K>(Searcher), SearchBuilder(SortOptions)
}

impl<K: Word> SearchBuilder<K> {
    order_settings!();

    /// Compiles the kernel.
    pub fn build(&self, gpu: &Gpu) -> Result<Search<K>> {
        self.finish(gpu, |_| Searcher::new(gpu, Keys::of::<K>(Order::new::<K>(self.settings)?)))
    }
}

impl<K: Word> Search<K> {
    /// Starts a plan.
    pub fn builder() -> SearchBuilder<K> {
        SearchBuilder::with(SortOptions::new())
    }

    /// Records the writing of how many keys come before each query. `lens` are those of `sorted` and of `queries`.
    pub fn record_lower_bound<'a>(
        &self,
        encoder: &mut CommandEncoder,
        sorted: impl Into<Slice<'a, K>>,
        queries: impl Into<Slice<'a, K>>,
        places: impl Into<Slice<'a, u32>>,
        lens: [Len<'a>; 2],
    ) -> Result<()> {
        self.record(encoder, [sorted.into(), queries.into()], places.into(), lens, false)
    }

    /// Like [`Search::record_lower_bound`], and counts equal keys too.
    pub fn record_upper_bound<'a>(
        &self,
        encoder: &mut CommandEncoder,
        sorted: impl Into<Slice<'a, K>>,
        queries: impl Into<Slice<'a, K>>,
        places: impl Into<Slice<'a, u32>>,
        lens: [Len<'a>; 2],
    ) -> Result<()> {
        self.record(encoder, [sorted.into(), queries.into()], places.into(), lens, true)
    }

    fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        [sorted, queries]: [Slice<'a, K>; 2],
        places: Slice<'a, u32>,
        lens: [Len<'a>; 2],
        counts_equals: bool,
    ) -> Result<()> {
        let (keys_length, [keys]) =
            plan::resolve(lens[0], self.capacity, [Span::new("sorted", sorted)?])?;
        let (length, [queries]) =
            plan::resolve(lens[1], self.capacity, [Span::new("queries", queries)?])?;
        let places = plan::sized("places", places, length.bound)?;
        [keys_length, length]
            .into_iter()
            .try_for_each(|length| plan::check_disjoint(&[places], &[keys, queries], length))?;
        Ok(self
            .kernels
            .steps([keys, queries, places], [keys_length, length], counts_equals)
            .record(&self.gpu, encoder)?)
    }
}

/// The host finds the chunk of keys that each query falls in, from the chunks' last keys, and the GPU its place there.
pub(super) async fn in_chunks<K: Element>(
    gpu: &Gpu,
    sorted: &[K],
    queries: &[K],
    order: Order,
    counts_equals: bool,
) -> Result<Vec<usize>> {
    let [keys_len, len] = [sorted.len(), queries.len().min(MOST_QUERIES)]
        .map(|len| chunk_len_of(gpu, len, words_of::<K>()));
    let (keys, asked, found) =
        (Chunk::of::<K>(gpu, keys_len)?, Chunk::of::<K>(gpu, len)?, Chunk::new(gpu, len)?);
    let (searcher, mut places) =
        (Searcher::new(gpu, Keys::of::<K>(order))?, allocate::<usize>(queries.len())?);
    // The last chunk takes whatever lies past the others, so its last key is left out.
    let last_ranks: Vec<_> =
        (keys_len..sorted.len()).step_by(keys_len).map(|end| order.rank(sorted[end - 1])).collect();
    let by_chunk = ByChunk::new(queries.len(), last_ranks.len() + 1, |at| {
        let rank = order.rank(queries[at]);
        last_ranks.partition_point(|&last| last < rank || counts_equals && last == rank)
    })?;
    for (chunk, group) in by_chunk.groups() {
        let part = range_of(chunk, sorted.len(), keys_len);
        let keys = keys.put(&sorted[part.clone()]).await?;
        for positions in group.chunks(len) {
            let queries = asked.put(&filled(positions.len(), |at| queries[positions[at]])?).await?;
            let lengths = [part.len(), positions.len()].map(Length::exactly);
            searcher.steps([keys, queries, found.span()], lengths, counts_equals).submit(gpu)?;
            let found = found.get_vec::<u32>(positions.len()).await?;
            positions
                .iter()
                .zip(found)
                .for_each(|(&at, place)| places[at] = part.start + place as usize);
        }
    }
    Ok(places)
}
