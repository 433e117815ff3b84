//! The plans over runs of equal keys.

use upsweep_gpu::plan::Span;

use super::gpu::{Settings, generic_builder, record};
use super::kernels::{Arguments, Bounds, GenericScan, Heads};
use super::word_operator::WordOperator;
use super::{Operator, Prefix};
use crate::runtime::kernels::Keys;
use crate::runtime::plan::Stage;
use crate::runtime::plan::types::plan_types;
use crate::types::words::words_of;
use crate::{Gpu, Item, Len, Number, Recorder, Result, Slice, runtime::plan};

fn heads<K: Number>() -> Heads {
    Heads::Keys(Keys::plain(K::KIND, words_of::<K>()))
}

plan_types! {
    /// A plan that reduces the elements of each run of equal keys, in one pass. See [`crate::Device::reduce_by_key`].
    ReduceByKey<K, I, V = I>(GenericScan), ReduceByKeyBuilder(Settings<I, V>)
}
generic_builder!(ReduceByKey, ReduceByKeyBuilder, [K], heads::<K>(), None);

impl<K: Number, I: Item, V: Item> ReduceByKey<K, I, V> {
    /// Records the writing of each run's first key and its reduction, and of the number of runs to `count`.
    /// Both outputs need room for every element to be a run.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        (keys, input): (impl Into<Slice<'a, K>>, impl Into<Slice<'a, I>>),
        (first_keys, output): (impl Into<Slice<'a, K>>, impl Into<Slice<'a, V>>),
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [keys, input]) = plan::resolve(
            len,
            self.capacity,
            [Span::new("keys", keys)?, Span::new("input", input)?],
        )?;
        let (bounds, unique_keys) =
            (Bounds::Keys(length, keys), plan::sized("first_keys", first_keys, length.bound)?);
        let (output, total) =
            (plan::sized("output", output, length.bound)?, plan::sized("count", count, 1)?);
        record(
            &self.gpu,
            &self.kernels,
            encoder,
            Arguments { input, output, total, unique_keys, ..Arguments::of(bounds) },
        )
    }
}

plan_types! {
    /// A plan that scans the elements of each run of equal keys, in one pass. See [`crate::Device::scan_by_key`].
    ScanByKey<K, I, V = I>(GenericScan), ScanByKeyBuilder(Settings<I, V>)
}
generic_builder!(
    ScanByKey,
    ScanByKeyBuilder,
    [K],
    heads::<K>(),
    Some(Prefix::Inclusive),
    exclusive
);

impl<K: Number, I: Item, V: Item> ScanByKey<K, I, V> {
    /// Records the scan of each run into `output`.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        (keys, input): (impl Into<Slice<'a, K>>, impl Into<Slice<'a, I>>),
        output: impl Into<Slice<'a, V>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [keys, input]) = plan::resolve(
            len,
            self.capacity,
            [Span::new("keys", keys)?, Span::new("input", input)?],
        )?;
        let (bounds, output) =
            (Bounds::Keys(length, keys), plan::sized("output", output, length.bound)?);
        record(
            &self.gpu,
            &self.kernels,
            encoder,
            Arguments { input, output, ..Arguments::of(bounds) },
        )
    }
}

plan_types! {
    /// A plan that keeps the first of each run of equal elements, and counts the run. After a [`crate::Sort`], it
    /// gives what [`crate::Device::unique`] does.
    Unique<T>(GenericScan), UniqueBuilder(())
}

impl<T: Number> UniqueBuilder<T> {
    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Unique<T>> {
        // It reads no values, and its results are the lengths.
        let stages = |capacity| {
            [Stage::of::<u32>, Stage::of::<u32>, Stage::of::<T>, Stage::of::<T>]
                .map(|stage| stage(capacity))
        };
        self.finish(gpu, Self::build, stages, |gpu, capacity| {
            GenericScan::new(gpu, WordOperator::count(), heads::<T>(), None, capacity)
        })
    }
}

impl<T: Number> Unique<T> {
    /// Starts a plan.
    pub fn builder() -> UniqueBuilder<T> {
        UniqueBuilder::with(())
    }

    /// Takes the arguments of [`crate::RleEncode::record`].
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        values: impl Into<Slice<'a, T>>,
        lengths: impl Into<Slice<'a, u32>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let (bounds, unique_keys) =
            (Bounds::Keys(length, input), plan::sized("values", values, length.bound)?);
        let (output, total) =
            (plan::sized("lengths", lengths, length.bound)?, plan::sized("count", count, 1)?);
        record(
            &self.gpu,
            &self.kernels,
            encoder,
            Arguments { output, total, unique_keys, ..Arguments::of(bounds) },
        )
    }
}
