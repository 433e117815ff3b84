use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::Shape;

use super::taken_from_left;
use crate::runtime::chunks::{Chunk, chunk_len_of, ranges, words_of};
use crate::runtime::plan::keys::Keys;
use crate::runtime::plan::types::{order_settings, plan_types};
use crate::types::order::Order;
use crate::wgpu::CommandEncoder;
use crate::{Element, Gpu, Item, Len, Result, Slice, SortOptions, Word, runtime::plan};

const SHAPE: Shape = Shape::new(128, 8);

#[derive(Debug)]
struct Merger {
    kernel: Kernel,
    value_words: usize,
}

impl Merger {
    fn new(gpu: &Gpu, keys: Keys, value_words: usize) -> Result<Self> {
        let program = keys.program(gpu, "merge", SHAPE, &["left", "right", "merged"]).buffers(&[
            "left_values",
            "right_values",
            "moved",
        ]);
        let program = program.params(&["value_words"]).with_two_lengths();
        Ok(Self { kernel: program.include(include_str!("merge.wgsl")).compile()?, value_words })
    }

    /// Each has the left, the right and the output.
    fn steps<'a>(
        &'a self,
        keys: [Span<'a>; 3],
        values: Option<[Span<'a>; 3]>,
        lengths: [Length<'a>; 2],
    ) -> Steps<'a> {
        let mut steps = Steps::default();
        let call =
            steps.call(&self.kernel, (lengths[0].bound + lengths[1].bound).div_ceil(SHAPE.tile()));
        call.bind_all([("left", keys[0]), ("right", keys[1]), ("merged", keys[2])])
            .two_lengths(lengths);
        if let Some([left, right, moved]) = values {
            call.bind_all([("left_values", left), ("right_values", right), ("moved", moved)])
                .set("value_words", self.value_words as u32);
        }
        steps
    }

    fn scratch_bytes(&self) -> u64 {
        0
    }
}

plan_types! {
    /// A plan that merges two sorted sequences of keys, alone or with values. Its capacity is of each side. See [`crate::Device::merge`].
    Merge<K, V = ()>(Merger), MergeBuilder(SortOptions)
}

impl<K: Word, V: Item> MergeBuilder<K, V> {
    order_settings!();

    /// Moves a value of type `W` with each key.
    pub fn values<W: Item>(self) -> MergeBuilder<K, W> {
        MergeBuilder { capacity: self.capacity, ..MergeBuilder::with(self.settings) }
    }

    /// Compiles the kernel.
    pub fn build(&self, gpu: &Gpu) -> Result<Merge<K, V>> {
        self.finish(gpu, |_| {
            Merger::new(gpu, Keys::of::<K>(Order::new::<K>(self.settings)?), words_of::<V>())
        })
    }
}

impl<K: Word> Merge<K> {
    /// Starts a plan.
    pub fn builder() -> MergeBuilder<K> {
        MergeBuilder::with(SortOptions::new())
    }
}

impl<K: Word, V: Item> Merge<K, V> {
    /// Records the merging of both `keys` into `output`.
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        keys: [impl Into<Slice<'a, K>>; 2],
        output: impl Into<Slice<'a, K>>,
        lens: [Len<'a>; 2],
    ) -> Result<()> {
        self.record_slices(encoder, (keys.map(Into::into), output.into()), None, lens)
    }

    /// Like [`Merge::record`], and moves the `values` with them into `moved`.
    pub fn record_pairs<'a>(
        &self,
        encoder: &mut CommandEncoder,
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
        encoder: &mut CommandEncoder,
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
        Ok(self.kernels.steps(keys, values, lengths).record(&self.gpu, encoder)?)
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

/// The host finds where each chunk of the output starts on both sides.
pub(super) async fn in_chunks<K: Element, V: Item>(
    gpu: &Gpu,
    keys: [&[K]; 2],
    values: [&[V]; 2],
    (merged, moved): (&mut [K], &mut [V]),
    order: Order,
) -> Result<()> {
    let (merger, len) = (
        Merger::new(gpu, Keys::of::<K>(order), words_of::<V>())?,
        chunk_len_of(gpu, merged.len(), words_of::<K>().max(words_of::<V>())),
    );
    let three = |words: usize| -> Result<[Chunk; 3]> {
        Ok([
            Chunk::new(gpu, len * words)?,
            Chunk::new(gpu, len * words)?,
            Chunk::new(gpu, len * words)?,
        ])
    };
    let (key_chunks, value_chunks, mut start) =
        (three(words_of::<K>())?, three(words_of::<V>())?, 0_usize);
    for part in ranges(merged.len(), len) {
        // Keys that are out of order must not turn a side back.
        let end = taken_from_left(keys, part.end, order).clamp(start, start + part.len());
        let [left, right] = [start..end, part.start - start..part.end - end];
        let key_spans = [
            key_chunks[0].put(&keys[0][left.clone()]).await?,
            key_chunks[1].put(&keys[1][right.clone()]).await?,
            key_chunks[2].span(),
        ];
        let value_spans = [
            value_chunks[0].put(&values[0][left.clone()]).await?,
            value_chunks[1].put(&values[1][right.clone()]).await?,
            value_chunks[2].span(),
        ];
        merger
            .steps(key_spans, Some(value_spans), [left.len(), right.len()].map(Length::exactly))
            .submit(gpu)?;
        key_chunks[2].get(&mut merged[part.clone()]).await?;
        value_chunks[2].get(&mut moved[part]).await?;
        start = end;
    }
    Ok(())
}
