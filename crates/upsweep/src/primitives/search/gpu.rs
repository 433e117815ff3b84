use upsweep_gpu::plan::Span;

use super::kernels::SearchKernel;
use crate::runtime::kernels::Keys;
use crate::runtime::plan::types::{order_settings, plan_types};
use crate::runtime::plan::{Access, Stage};
use crate::types::order::Order;
use crate::{Gpu, Len, Number, Recorder, Result, Slice, SortOptions, runtime::plan};

plan_types! {
    /// A plan that finds the places of queries among sorted keys. Its capacity is of each. See [`crate::Device::lower_bound`].
    Search<K>(SearchKernel), SearchBuilder(SortOptions)
}

impl<K: Number> SearchBuilder<K> {
    order_settings!();

    /// Compiles the kernel.
    pub fn build(&self, gpu: &Gpu) -> Result<Search<K>> {
        self.finish(
            gpu,
            Self::build,
            |capacity| [capacity; 2].map(Stage::of_bits::<K>),
            |gpu, _| SearchKernel::new(gpu, Keys::of::<K>(Order::new::<K>(self.settings)?)),
        )
    }
}

impl<K: Number> Search<K> {
    /// Starts a plan.
    pub fn builder() -> SearchBuilder<K> {
        SearchBuilder::with(SortOptions::new())
    }

    /// Records the writing of how many keys come before each query. `lens` are those of `sorted` and of `queries`.
    #[plan::labelled]
    pub fn record_lower_bound<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        sorted: impl Into<Slice<'a, K>>,
        queries: impl Into<Slice<'a, K>>,
        places: impl Into<Slice<'a, u32>>,
        lens: [Len<'a>; 2],
    ) -> Result<()> {
        self.record(encoder, [sorted.into(), queries.into()], places.into(), lens, false)
    }

    /// Like [`Search::record_lower_bound`], and counts equal keys too.
    #[plan::labelled]
    pub fn record_upper_bound<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        sorted: impl Into<Slice<'a, K>>,
        queries: impl Into<Slice<'a, K>>,
        places: impl Into<Slice<'a, u32>>,
        lens: [Len<'a>; 2],
    ) -> Result<()> {
        self.record(encoder, [sorted.into(), queries.into()], places.into(), lens, true)
    }

    /// Records the writing of where each key's range starts in `sorted`, as a rasteriser finds the splats of each tile.
    ///
    /// `starts[k]` gets the number of keys that are below `k`, so the keys that equal `k` run from there to
    /// `starts[k + 1]`. All of `starts` is written. A key counts as the number in its
    /// [bits](crate::SortOptions::bits), so with `bits(32..45)` this finds tiles that lie above depths.
    #[plan::labelled]
    pub fn record_starts<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        sorted: impl Into<Slice<'a, K>>,
        starts: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [keys]) = plan::resolve(len, self.capacity, [Span::new("sorted", sorted)?])?;
        let limit = ("fixed limit", plan::MAX_LEN);
        let (queries, [starts]) =
            plan::resolve_within(Len::All, limit, [Span::new("starts", starts)?])?;
        plan::check_disjoint(&[starts], &[keys], length)?;
        plan::record_staged(
            &self.gpu,
            encoder,
            &[length],
            [Access::read(keys, length)],
            |steps, [keys]| {
                self.kernels.add(steps, [keys, Span::default(), starts], [length, queries], false)
            },
        )
    }

    fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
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
        let lengths = [keys_length, length];
        let accesses = [Access::read(keys, keys_length), Access::read(queries, length)];
        plan::record_staged(&self.gpu, encoder, &lengths, accesses, |steps, [keys, queries]| {
            self.kernels.add(steps, [keys, queries, places], lengths, counts_equals)
        })
    }
}
