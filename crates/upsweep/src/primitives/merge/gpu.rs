use upsweep_gpu::plan::{Length, Span};

use super::kernels::MergeKernel;
use crate::runtime::kernels::Keys;
use crate::runtime::plan::types::{order_settings, plan_types};
use crate::runtime::plan::{Access, Stage};
use crate::types::order::Order;
use crate::types::words::words_of;
use crate::{Gpu, Item, Len, Number, Recorder, Result, Slice, SortOptions, runtime::plan};

plan_types! {
    /// A plan that merges two sorted sequences of keys, alone or with values. Its capacity is of each side. See [`crate::Device::merge`].
    Merge<K, V = ()>(MergeKernel), MergeBuilder(SortOptions)
}

impl<K: Number, V: Item> MergeBuilder<K, V> {
    order_settings!();

    /// Moves a value of type `W` with each key.
    pub fn values<W: Item>(self) -> MergeBuilder<K, W> {
        MergeBuilder { common: self.common, ..MergeBuilder::with(self.settings) }
    }

    /// Compiles the kernel.
    pub fn build(&self, gpu: &Gpu) -> Result<Merge<K, V>> {
        let stages = |capacity| {
            let lens = [capacity, capacity, 2 * capacity];
            lens.map(Stage::of_bits::<K>).into_iter().chain(lens.map(Stage::of_bits::<V>))
        };
        self.finish(gpu, Self::build, stages, |gpu, _| {
            MergeKernel::new(gpu, Keys::of::<K>(Order::new::<K>(self.settings)?), words_of::<V>())
        })
    }
}

impl<K: Number> Merge<K> {
    /// Starts a plan.
    pub fn builder() -> MergeBuilder<K> {
        MergeBuilder::with(SortOptions::new())
    }
}

impl<K: Number, V: Item> Merge<K, V> {
    /// Records the merging of both `keys` into `output`.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keys: [impl Into<Slice<'a, K>>; 2],
        output: impl Into<Slice<'a, K>>,
        lens: [Len<'a>; 2],
    ) -> Result<()> {
        self.record_slices(encoder, (keys.map(Into::into), output.into()), None, lens)
    }

    /// Like [`Merge::record`], and moves the `values` with them into `moved`.
    #[plan::labelled]
    pub fn record_pairs<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        (keys, values): ([impl Into<Slice<'a, K>>; 2], [impl Into<Slice<'a, V>>; 2]),
        (output, moved): (impl Into<Slice<'a, K>>, impl Into<Slice<'a, V>>),
        lens: [Len<'a>; 2],
    ) -> Result<()> {
        self.record_slices(
            encoder,
            (keys.map(Into::into), output.into()),
            Some((values.map(Into::into), moved.into())),
            lens,
        )
    }

    fn record_slices<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keys: Sides<'a, K>,
        values: Option<Sides<'a, V>>,
        lens: [Len<'a>; 2],
    ) -> Result<()> {
        let length = |side: usize| {
            plan::resolve(lens[side], self.capacity, [Span::new("keys", keys.0[side])?])
                .map(|(length, _)| length)
        };
        let lengths = [length(0)?, length(1)?];
        let (keys, values) = (
            spans(["keys", "output"], keys, lengths)?,
            values.map(|values| spans(["values", "moved"], values, lengths)).transpose()?,
        );
        let all = || [keys].into_iter().chain(values);
        let (written, read): (Vec<_>, Vec<_>) = (
            all().map(|spans| spans[2]).collect(),
            all().flat_map(|spans| [spans[0], spans[1]]).collect(),
        );
        lengths.into_iter().try_for_each(|length| plan::check_disjoint(&written, &read, length))?;
        let both = [keys, values.unwrap_or_default()];
        let accesses: [_; 6] = std::array::from_fn(|index| match (both[index / 3], index % 3) {
            ([.., output], 2) => Access::write_sum(output, lengths),
            (inputs, side) => Access::read(inputs[side], lengths[side]),
        });
        plan::record_staged(&self.gpu, encoder, &lengths, accesses, |steps, spans| {
            let [left, right, output, moved @ ..] = spans;
            self.kernels.add(steps, [left, right, output], values.and(Some(moved)), lengths)
        })
    }
}

/// Both inputs, and the output.
type Sides<'a, T> = ([Slice<'a, T>; 2], Slice<'a, T>);

fn spans<'a, T>(
    names: [&'static str; 2],
    (inputs, output): Sides<'a, T>,
    lengths: [Length; 2],
) -> Result<[Span<'a>; 3]> {
    let [left, right] = lengths.map(|length| length.bound);
    Ok([
        plan::sized(names[0], inputs[0], left)?,
        plan::sized(names[0], inputs[1], right)?,
        plan::sized(names[1], output, left + right)?,
    ])
}
