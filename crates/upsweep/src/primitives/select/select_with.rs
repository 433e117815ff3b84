//! The plan that selects by the caller's own test.

use upsweep_gpu::plan::{Player, Span};

use super::condition::{Condition, OnGpu};
use super::kernels::{Arguments, Partition};
use crate::runtime::plan::Stage;
use crate::runtime::plan::types::plan_types;
use crate::types::custom::Code;
use crate::types::words::words_of;
use crate::{Gpu, Item, Len, Recorder, Result, Slice, runtime::plan};

impl Partition {
    pub fn of<T: Item>(
        gpu: &dyn Player,
        condition: &Condition<T>,
        capacity: usize,
    ) -> Result<Self> {
        let (code, own_test) = match &condition.on_gpu {
            OnGpu::Predicate(test) => (Code::default(), Some(*test)),
            OnGpu::Snippet(source) => {
                (Code::new(source, ("keep", words_of::<T>(), None), None)?, None)
            }
        };
        let mut partition = Self::new(gpu, words_of::<T>(), code, capacity)?;
        partition.own_test = own_test;
        Ok(partition)
    }
}

plan_types! {
    /// A plan that selects or partitions elements by the caller's [`Condition`], in order and in one pass.
    ///
    /// Outputs need room for all elements; the rest of them stays as it was. The number kept goes to `count`.
    SelectWith<T>(Partition), SelectWithBuilder(Condition<T>)
}

impl<T: Item> SelectWithBuilder<T> {
    /// Checks any snippet, compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<SelectWith<T>> {
        let stage = match self.settings.on_gpu {
            OnGpu::Predicate(_) => Stage::of_bits::<T>,
            OnGpu::Snippet(_) => Stage::of::<T>,
        };
        self.finish(
            gpu,
            Self::build,
            |capacity| [capacity; 3].map(stage),
            |gpu, capacity| Partition::of(gpu, &self.settings, capacity),
        )
    }
}

impl<T: Item> SelectWith<T> {
    /// Starts a plan.
    pub fn builder(condition: impl Into<Condition<T>>) -> SelectWithBuilder<T> {
        SelectWithBuilder::with(condition.into())
    }

    /// Records the copying of the kept elements to the start of `output`.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<Slice<'a, T>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let given = self.arguments(input.into(), count.into(), len)?;
        self.record_arguments(
            encoder,
            Arguments { output: plan::sized("output", output, given.length.bound)?, ..given },
        )
    }

    /// Like [`SelectWith::record`], but writes their indices.
    #[plan::labelled]
    pub fn record_indices<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, u32>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let given = self.arguments(input.into(), count.into(), len)?;
        let output = plan::sized("indices", indices, given.length.bound)?;
        self.record_arguments(encoder, Arguments { output, writes_indices: true, ..given })
    }

    /// Like [`SelectWith::record`], and copies the others to the start of `rest`.
    #[plan::labelled]
    pub fn record_partition<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        (output, rest): (impl Into<Slice<'a, T>>, impl Into<Slice<'a, T>>),
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let given = self.arguments(input.into(), count.into(), len)?;
        let output = plan::sized("output", output, given.length.bound)?;
        let rest = Some(plan::sized("rest", rest, given.length.bound)?);
        self.record_arguments(encoder, Arguments { output, rest, ..given })
    }

    fn arguments<'a>(
        &self,
        input: Slice<'a, T>,
        count: Slice<'a, u32>,
        len: Len<'a>,
    ) -> Result<Arguments<'a>> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        Ok(Arguments {
            input: Some(input),
            count: plan::sized("count", count, 1)?,
            length,
            ..Default::default()
        })
    }

    fn record_arguments(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        arguments: Arguments,
    ) -> Result<()> {
        arguments.check_disjoint(self.kernels.code.arguments())?;
        arguments.record(&self.gpu, encoder, |steps, arguments| self.kernels.add(steps, arguments))
    }
}
