use upsweep_gpu::plan::Span;

use super::kernels::SegmentedSortKernels;
use crate::primitives::segments::kernels::Segments;
use crate::primitives::sort::gpu::as_pair;
use crate::runtime::kernels::Keys;
use crate::runtime::plan::types::{order_settings, plan_types};
use crate::types::order::Order;
use crate::types::words::words_of;
use crate::wgpu::CommandEncoder;
use crate::{Gpu, Item, Len, Result, Slice, SortOptions, Word, runtime::plan};

plan_types! {
    /// A plan that sorts each segment in place, stably. A segment above 64 keys takes up to a round for each doubling.
    SegmentedSort<K, V = ()>(SegmentedSortKernels), SegmentedSortBuilder(SortOptions)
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
            SegmentedSortKernels::new(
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
        plan::record(&self.gpu, encoder, |steps| self.kernels.add(steps, as_pair(spans), segments))
    }
}
