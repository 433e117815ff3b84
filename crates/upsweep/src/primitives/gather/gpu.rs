use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Length, Steps};
use upsweep_gpu::tuning::Shape;

use crate::runtime::chunks::words_of;
use crate::runtime::plan::types::plan_types;
use crate::wgpu::CommandEncoder;
use crate::{Error, Gpu, Item, Len, Result, Slice, runtime::plan};

const SHAPE: Shape = Shape::new(256, 1);

/// Gathers, or with `claims` scatters.
#[derive(Debug)]
pub(crate) struct Mover {
    kernel: Kernel,
    words: usize,
    claims: Option<Scratch>,
}

impl Mover {
    fn program<'a>(gpu: &'a Gpu, name: &'static str, words: usize) -> Program<'a> {
        let program = plan::trusted(gpu, name, SHAPE).constant("WORDS", words as u32);
        program.buffers(&["input", "indices", "output"]).params(&["room"]).with_length()
    }

    pub fn gather(gpu: &Gpu, words: usize) -> Result<Self> {
        Ok(Self {
            kernel: Self::program(gpu, "gather", words)
                .include(include_str!("gather.wgsl"))
                .compile()?,
            words,
            claims: None,
        })
    }

    pub fn scatter(gpu: &Gpu, words: usize, places: usize) -> Result<Self> {
        let program = Self::program(gpu, "scatter", words).atomics("claims").params(&["round"]);
        let claims = Some(Scratch::new(gpu, "claims", places)?);
        Ok(Self { kernel: program.include(include_str!("scatter.wgsl")).compile()?, words, claims })
    }

    /// The side that is indexed has elements of the right size, and is cut to those that count.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [input, indices, output]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        let room = if self.claims.is_some() { output.len() } else { input.len() };
        let set = |call: &mut Call<'a>| {
            call.bind_all([("input", input), ("indices", indices), ("output", output)])
                .set("room", room as u32)
                .length(length);
        };
        let groups = |words: usize| (length.bound * words).div_ceil(SHAPE.tile());
        let Some(claims) = &self.claims else {
            return set(steps.call(&self.kernel, groups(self.words)));
        };
        for (round, words) in [(0, 1), (1, 1), (2, self.words)] {
            set(steps
                .call(&self.kernel, groups(words))
                .bind("claims", claims.span())
                .set("round", round));
        }
    }

    fn record<'a>(
        &'a self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        spans: [Span<'a>; 3],
        length: Length<'a>,
    ) -> Result<()> {
        plan::check_disjoint(&spans[2..], &spans[..2], length)?;
        let mut steps = Steps::default();
        self.add(&mut steps, spans, length);
        Ok(steps.record(gpu, encoder)?)
    }

    fn scratch_bytes(&self) -> u64 {
        self.claims.as_ref().map_or(0, Scratch::bytes)
    }
}

plan_types! {
    /// A plan that copies the element at each index. Its capacity is of indices.
    Gather<T>(Mover), GatherBuilder(())
}

impl<T: Item> GatherBuilder<T> {
    /// Compiles the kernel.
    pub fn build(&self, gpu: &Gpu) -> Result<Gather<T>> {
        let () = self.settings;
        self.finish(gpu, |_| Mover::gather(gpu, words_of::<T>()))
    }
}

impl<T: Item> Gather<T> {
    /// Starts a plan.
    pub fn builder() -> GatherBuilder<T> {
        GatherBuilder::with(())
    }

    /// Records `output[i] = input[indices[i]]`. An index past `input` leaves its output as it was.
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, T>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [indices]) =
            plan::resolve(len, self.capacity, [Span::new("indices", indices)?])?;
        self.kernels.record(
            &self.gpu,
            encoder,
            [Span::new("input", input)?, indices, plan::sized("output", output, length.bound)?],
            length,
        )
    }
}

plan_types! {
    /// A plan that puts each element at its index. Its capacity is of the input and of the output.
    Scatter<T>(Mover), ScatterBuilder(())
}

impl<T: Item> ScatterBuilder<T> {
    /// Compiles the kernel and allocates the scratch: a word for each element.
    pub fn build(&self, gpu: &Gpu) -> Result<Scatter<T>> {
        let () = self.settings;
        self.finish(gpu, |capacity| Mover::scatter(gpu, words_of::<T>(), capacity))
    }
}

impl<T: Item> Scatter<T> {
    /// Starts a plan.
    pub fn builder() -> ScatterBuilder<T> {
        ScatterBuilder::with(())
    }

    /// Records `output[indices[i]] = input[i]`. The last of equal indices wins, and one past `output` is passed over.
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, T>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input, indices]) = plan::resolve(
            len,
            self.capacity,
            [Span::new("input", input)?, Span::new("indices", indices)?],
        )?;
        let output = Span::new("output", output)?;
        if output.len() > self.capacity {
            return Err(Error::PastCapacity {
                slice: "output",
                setting: "capacity",
                len: output.len(),
                capacity: self.capacity,
            });
        }
        self.kernels.record(&self.gpu, encoder, [input, indices, output], length)
    }
}
