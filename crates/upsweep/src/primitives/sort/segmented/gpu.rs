use upsweep_gpu::plan::{Length, Span};

use super::kernels::SegmentedSortKernels;
use crate::primitives::segments::kernels::Segments;
use crate::primitives::sort::gpu::{as_pair, check_has_values};
use crate::runtime::kernels::Keys;
use crate::runtime::plan::types::{order_settings, plan_types};
use crate::runtime::plan::{Access, Stage};
use crate::types::words::words_of;
use crate::{Gpu, Item, Len, Number, Recorder, Result, Slice, SortKey, SortOptions, runtime::plan};

plan_types! {
    /// A plan that sorts each segment in place, stably. A segment above 64 keys takes up to a round for each doubling.
    SegmentedSort<K, V = ()>(SegmentedSortKernels), SegmentedSortBuilder(SortOptions)
}

impl<K: SortKey, V: Item> SegmentedSortBuilder<K, V> {
    order_settings!();

    /// Moves a value of type `W` with each key. It may be any plain data of 16 bits or of whole words.
    pub fn values<W: Item>(self) -> SegmentedSortBuilder<K, W> {
        SegmentedSortBuilder { common: self.common, ..SegmentedSortBuilder::with(self.settings) }
    }

    /// Compiles the kernels and allocates the scratch: one copy of keys and values, in which a 16-bit key takes a word.
    pub fn build(&self, gpu: &Gpu) -> Result<SegmentedSort<K, V>> {
        self.finish(
            gpu,
            Self::build,
            |capacity| [Stage::of_bits::<V>(capacity)],
            |gpu, capacity| {
                let keys = Keys::in_buffer::<K>(self.settings)?;
                SegmentedSortKernels::new(gpu, keys, words_of::<V>(), capacity)
            },
        )
    }
}

impl<K: SortKey> SegmentedSort<K> {
    /// Starts a plan.
    pub fn builder() -> SegmentedSortBuilder<K> {
        SegmentedSortBuilder::with(SortOptions::new())
    }

    /// Records the sorting of each segment. The offsets are those of [`crate::SegmentedReduce::record`].
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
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

impl<K: SortKey, V: Number> SegmentedSort<K, V> {
    /// [`SegmentedSort::record_pairs`], for values that are numbers.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        offsets: impl Into<Slice<'a, u32>>,
        segments: Len<'a>,
    ) -> Result<()> {
        self.record_pairs(encoder, keys, values, offsets, segments)
    }
}

impl<K: SortKey, V: Item> SegmentedSort<K, V> {
    /// Records the sorting of each segment, and the moving of `values` with the keys.
    #[plan::labelled]
    pub fn record_pairs<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        offsets: impl Into<Slice<'a, u32>>,
        segments: Len<'a>,
    ) -> Result<()> {
        check_has_values::<V>()?;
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
        encoder: &mut dyn Recorder<impl Sized>,
        spans: &[Span],
        segments: Segments,
    ) -> Result<()> {
        plan::check_disjoint(spans, &[segments.offsets], segments.count)?;
        let [keys, values] = as_pair(spans);
        let accesses = [Access::update(values, Length::exactly(values.len()))];
        plan::record_staged(&self.gpu, encoder, &[], accesses, |steps, [values]| {
            self.kernels.add(steps, [keys, values], segments)
        })
    }
}
