//! The select that takes elements of any size, and partitions.

use upsweep_gpu::chain::Chain;
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Length, Steps};
use upsweep_gpu::tuning::Shape;

use super::condition::{Condition, OnGpu};
use super::gpu::{set_test, with_test};
use super::predicate::Test;
use crate::runtime::chunks::words_of;
use crate::runtime::plan::types::plan_types;
use crate::types::custom::Code;
use crate::wgpu::CommandEncoder;
use crate::{Gpu, Item, Len, Result, Slice, runtime::plan};

const SHAPE: Shape = Shape::new(256, 8);

/// Where elements go.
#[derive(Clone, Copy)]
pub(crate) enum Outputs<'a> {
    Kept(Span<'a>),
    Indices(Span<'a>),
    Both(Span<'a>, Span<'a>),
}

impl<'a> Outputs<'a> {
    pub fn spans(self, count: Span<'a>) -> Vec<Span<'a>> {
        match self {
            Self::Kept(output) | Self::Indices(output) => vec![output, count],
            Self::Both(kept, rest) => vec![kept, rest, count],
        }
    }
}

#[derive(Debug)]
pub(crate) struct Sifter {
    chain: Chain,
    kernel: Kernel,
    code: Option<Code>,
    /// A test of the elements themselves.
    own_test: Option<Test>,
}

impl Sifter {
    /// Without `code`, each call brings a predicate.
    pub fn new(gpu: &Gpu, words: usize, code: Option<Code>, capacity: usize) -> Result<Self> {
        let program = plan::trusted(gpu, "sift", SHAPE)
            .constant("WORDS", words as u32)
            .buffers(&["input", "output", "rest", "count"])
            .params(&["indices", "partitions", "first_index"])
            .with_look_back()
            .include(include_str!("counts.wgsl"))
            .include(include_str!("sift.wgsl"));
        let program = match &code {
            Some(code) => code.add_to(program).include(include_str!("by_snippet.wgsl")),
            None => with_test(program)
                .params(&["is_wide", "copies_tested", "mask_high", "low_high", "span_high"])
                .include(include_str!("by_predicate.wgsl")),
        };
        Ok(Self {
            chain: Chain::new(gpu, plan::tile_count(capacity, SHAPE.tile()))?,
            kernel: program.compile()?,
            code,
            own_test: None,
        })
    }

    pub fn of<T: Item>(gpu: &Gpu, condition: &Condition<T>, capacity: usize) -> Result<Self> {
        let words = words_of::<T>();
        match &condition.on_gpu {
            OnGpu::Predicate(test) => {
                Ok(Self { own_test: Some(*test), ..Self::new(gpu, words, None, capacity)? })
            }
            OnGpu::Snippet(source) => {
                plan::check_whole_words::<T>()?;
                Self::new(
                    gpu,
                    words,
                    Some(Code::new(source, ("keep", words, None), |_| Ok(()))?),
                    capacity,
                )
            }
        }
    }

    pub fn add<'a, 's>(
        &'a self,
        steps: &'s mut Steps<'a>,
        input: Option<Span<'a>>,
        test: Option<(Span<'a>, Test)>,
        (outputs, count): (Outputs<'a>, Span<'a>),
        length: Length<'a>,
    ) -> &'s mut Call<'a> {
        let tiles = plan::tile_count(length.bound, SHAPE.tile());
        let test = test.or(input.zip(self.own_test));
        // WebGPU refuses a slice that is bound twice.
        let is_tested = input.zip(test).is_some_and(|(input, (tested, _))| input.is_same(&tested));
        let call = self.chain.call(steps, &self.kernel, tiles, length);
        call.bind("input", input.filter(|_| !is_tested)).bind("count", count);
        if let Some((tested, test)) = test {
            let [mask, low, span] =
                [test.mask, test.low, test.span].map(|bits| (bits >> 32) as u32);
            set_test(call.bind("tested", tested), test).set_all([
                ("is_wide", test.is_wide.into()),
                ("copies_tested", is_tested.into()),
                ("mask_high", mask),
                ("low_high", low),
                ("span_high", span),
            ]);
        }
        if let Some(arguments) = self.code.as_ref().and_then(Code::arguments) {
            call.bind("arguments", arguments);
        }
        match outputs {
            Outputs::Kept(output) => call.bind("output", output),
            Outputs::Indices(output) => call.bind("output", output).set("indices", 1),
            Outputs::Both(kept, rest) => {
                call.bind("output", kept).bind("rest", rest).set("partitions", 1)
            }
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.chain.bytes()
    }
}

plan_types! {
    /// A plan that selects or partitions elements by the caller's [`Condition`], in order and in one pass.
    ///
    /// Outputs need room for all elements; the rest of them stays as it was. The number kept goes to `count`.
    SelectWith<T>(Sifter), SelectWithBuilder(Condition<T>)
}

impl<T: Item> SelectWithBuilder<T> {
    /// Checks any snippet, compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<SelectWith<T>> {
        self.finish(gpu, |capacity| Sifter::of(gpu, &self.settings, capacity))
    }
}

impl<T: Item> SelectWith<T> {
    /// Starts a plan.
    pub fn builder(condition: impl Into<Condition<T>>) -> SelectWithBuilder<T> {
        SelectWithBuilder::with(condition.into())
    }

    /// Records the copying of the kept elements to the start of `output`.
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<Slice<'a, T>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_to(
            encoder,
            input.into(),
            |room| Ok(Outputs::Kept(plan::sized("output", output, room)?)),
            count.into(),
            len,
        )
    }

    /// Like [`SelectWith::record`], but writes their indices.
    pub fn record_indices<'a>(
        &self,
        encoder: &mut CommandEncoder,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, u32>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_to(
            encoder,
            input.into(),
            |room| Ok(Outputs::Indices(plan::sized("indices", indices, room)?)),
            count.into(),
            len,
        )
    }

    /// Like [`SelectWith::record`], and copies the others to the start of `rest`.
    pub fn record_partition<'a>(
        &self,
        encoder: &mut CommandEncoder,
        input: impl Into<Slice<'a, T>>,
        (output, rest): (impl Into<Slice<'a, T>>, impl Into<Slice<'a, T>>),
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let outputs = |room| {
            Ok(Outputs::Both(
                plan::sized("output", output, room)?,
                plan::sized("rest", rest, room)?,
            ))
        };
        self.record_to(encoder, input.into(), outputs, count.into(), len)
    }

    fn record_to<'a>(
        &self,
        encoder: &mut CommandEncoder,
        input: Slice<'a, T>,
        outputs: impl FnOnce(usize) -> Result<Outputs<'a>>,
        count: Slice<'a, u32>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let (outputs, count, mut steps) =
            (outputs(length.bound)?, plan::sized("count", count, 1)?, Steps::default());
        let read: Vec<_> = self
            .kernels
            .code
            .as_ref()
            .and_then(Code::arguments)
            .into_iter()
            .chain([input])
            .collect();
        plan::check_disjoint(&outputs.spans(count), &read, length)?;
        self.kernels.add(&mut steps, Some(input), None, (outputs, count), length);
        Ok(steps.record(&self.gpu, encoder)?)
    }
}
