use upsweep_gpu::plan::{Span, Steps};

use super::Predicate;
use super::kernels::{Arguments, SelectKernels};
use super::predicate::Test;
use crate::runtime::plan::types::plan_types;
use crate::runtime::plan::{Access, Stage};
use crate::types::words::words_of;
use crate::{Gpu, GpuError, Item, Len, Recorder, Result, Slice, SortKey, runtime::plan};

/// Which elements a [`Select`] keeps.
#[derive(Clone, Copy, Debug)]
pub struct Keep<'a, K> {
    name: &'static str,
    tested: Slice<'a, K>,
    test: Test,
}

impl<'a, K: SortKey> Keep<'a, K> {
    /// Those whose entry in `mask` is not zero. A mask of `u8` is packed four to a word.
    pub fn mask(mask: impl Into<Slice<'a, K>>) -> Self {
        Self { name: "mask", ..Self::when(mask, Predicate::not_equal(K::zeroed())) }
    }

    /// Those whose entry in `tested` passes `predicate`. `tested` may be the input itself, which is
    /// then read only once.
    pub fn when(tested: impl Into<Slice<'a, K>>, predicate: Predicate<K>) -> Self {
        Self { name: "tested", tested: tested.into(), test: Test::new(predicate, true) }
    }

    fn span(&self) -> std::result::Result<Span<'a>, GpuError> {
        Span::new(self.name, self.tested)
    }

    /// The first `len` entries, which it must have.
    pub(crate) fn for_len(&self, len: usize) -> Result<(Span<'a>, Test)> {
        Ok((plan::sized(self.name, self.tested, len)?, self.test))
    }
}

plan_types! {
    /// A plan that packs chosen elements of type `T`, or their indices, together in order, in one pass.
    ///
    /// The count stays on the GPU, for [`Len::OnGpu`] or [`IndirectArgs`](crate::IndirectArgs).
    ///
    /// ```
    /// use upsweep::{Gpu, Keep, Len, Select};
    ///
    /// let gpu = Gpu::new()?;
    /// let select = Select::<u32>::builder().capacity(4).build(&gpu)?;
    /// let (ids, mask) = (gpu.upload(&[10_u32, 11, 12, 13])?, gpu.upload(&[0_u8, 1, 0, 1])?);
    /// let (kept, count) = (gpu.upload(&[0_u32; 4])?, gpu.upload(&[0_u32])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// select.record(&mut encoder, &ids, Keep::<u8>::mask(&mask), &kept, &count, Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<u32>(&kept)?, [11, 13, 0, 0]);
    /// assert_eq!(gpu.download::<u32>(&count)?, [2]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    Select<T>(SelectKernels), SelectBuilder(())
}

impl<T: Item> SelectBuilder<T> {
    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Select<T>> {
        self.finish(
            gpu,
            Self::build,
            |capacity| [capacity; 3].map(Stage::of_bits::<T>),
            |gpu, capacity| SelectKernels::new(gpu, words_of::<T>(), capacity),
        )
    }
}

impl<T: Item> Select<T> {
    /// Starts a plan.
    pub fn builder() -> SelectBuilder<T> {
        SelectBuilder::with(())
    }

    /// Records the copying of the kept elements of `input` to the start of `output`, and of their
    /// number to `count`. `output` needs room for all to be kept; the rest of it stays as it was.
    ///
    /// With [`Len::All`] a mask is as long as the input, apart from the padding of its last word.
    #[plan::labelled]
    pub fn record<'a, K: SortKey>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        keep: Keep<'a, K>,
        output: impl Into<Slice<'a, T>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (input, mut tested) = (Span::new("input", input)?, keep.span()?);
        if tested.len() == input.len().next_multiple_of((4 / size_of::<K>()).max(1)) {
            tested = tested.take(input.len());
        }
        let (length, [input, tested]) = plan::resolve(len, self.capacity, [input, tested])?;
        let (output, count) =
            (plan::sized("output", output, length.bound)?, plan::sized("count", count, 1)?);
        let (input, test) = (Some(input), Some((tested, keep.test)));
        self.record_arguments(
            encoder,
            Arguments { input, test, output, count, length, ..Default::default() },
        )
    }

    /// Like [`Select::record`], but writes the indices of the kept elements.
    #[plan::labelled]
    pub fn record_indices<'a, K: SortKey>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keep: Keep<'a, K>,
        indices: impl Into<Slice<'a, u32>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [tested]) = plan::resolve(len, self.capacity, [keep.span()?])?;
        let (output, count) =
            (plan::sized("indices", indices, length.bound)?, plan::sized("count", count, 1)?);
        let test = Some((tested, keep.test));
        self.record_arguments(
            encoder,
            Arguments { test, output, count, length, ..Default::default() },
        )
    }

    /// Like [`Select::record`], and copies the other elements to the start of `rest`.
    #[plan::labelled]
    pub fn record_partition<'a, K: SortKey>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        keep: Keep<'a, K>,
        (output, rest): (impl Into<Slice<'a, T>>, impl Into<Slice<'a, T>>),
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let (test, count) = (Some(keep.for_len(length.bound)?), plan::sized("count", count, 1)?);
        let (output, rest) = (
            plan::sized("output", output, length.bound)?,
            Some(plan::sized("rest", rest, length.bound)?),
        );
        self.record_arguments(
            encoder,
            Arguments {
                input: Some(input),
                test,
                output,
                rest,
                count,
                length,
                ..Default::default()
            },
        )
    }

    fn record_arguments(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        arguments: Arguments,
    ) -> Result<()> {
        arguments.check_disjoint(arguments.test.map(|(tested, _)| tested))?;
        arguments.record(&self.gpu, encoder, |steps, arguments| self.kernels.add(steps, arguments))
    }
}

impl<'a> Arguments<'a> {
    /// Records the dispatches that `add` makes, in a plan with stages for the input, the output and the rest.
    pub(super) fn record(
        self,
        handle: &'a plan::Handle,
        encoder: &mut dyn Recorder<impl Sized>,
        add: impl FnOnce(&mut Steps<'a>, Self),
    ) -> Result<()> {
        let Self { input, output, rest, count, length, writes_indices, .. } = self;
        let writes_elements = input.is_some() && !writes_indices;
        let accesses = [
            Access::read(input.unwrap_or_default(), length),
            if writes_elements { Access::write_counted(output, count) } else { Access::default() },
            Access::update(rest.unwrap_or_default(), length),
        ];
        plan::record_staged(
            handle,
            encoder,
            &[length],
            accesses,
            |steps, [source, kept, others]| {
                let output = if writes_elements { kept } else { output };
                add(
                    steps,
                    Self {
                        input: input.and(Some(source)),
                        output,
                        rest: rest.and(Some(others)),
                        ..self
                    },
                );
            },
        )
    }
}
