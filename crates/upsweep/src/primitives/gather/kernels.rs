use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Scratch, Shape, Span, Steps};

use crate::Result;
use crate::runtime::kernels::{halves, program};
use crate::shaders::{gather, scatter};
use crate::types::halves::Half;

const SHAPE: Shape = Shape::new(256, 1);
const ELEMENTS: Cover = Cover::tiles(SHAPE.tile());

#[derive(Debug)]
pub(crate) struct GatherKernel {
    kernel: gather::Kernel,
    words: usize,
    indirect: Indirect,
}

impl GatherKernel {
    /// Elements that are a `half` lie packed, and count as one word.
    pub fn new(gpu: &dyn Player, words: usize, half: Option<Half>) -> Result<Self> {
        Ok(Self {
            kernel: program(gpu, SHAPE)
                .with(halves(half))
                .with(gather::Constants { words: words as u32 })
                .compile()?,
            words,
            indirect: Indirect::new(gpu)?,
        })
    }

    /// `input` must be a span of the elements, and not of their words.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [input, indices, output]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        let args = gather::Args { input, indices, output, length, input_len: input.len() as u32 };
        let [groups] = self.indirect.cover(steps, length, [ELEMENTS.times(self.words)]);
        steps.dispatch(&self.kernel, groups, args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.indirect.bytes()
    }
}

#[derive(Debug)]
pub(crate) struct ScatterKernel {
    kernel: scatter::Kernel,
    words: usize,
    winners: Scratch,
    indirect: Indirect,
}

impl ScatterKernel {
    /// The elements are those of [`GatherKernel::new`].
    pub fn new(gpu: &dyn Player, words: usize, half: Option<Half>, places: usize) -> Result<Self> {
        let kernel = program(gpu, SHAPE)
            .with(halves(half))
            .with(scatter::Constants { words: words as u32 })
            .compile()?;
        Ok(Self {
            kernel,
            words,
            winners: Scratch::temporary(gpu, "the winner of each place", places)?,
            indirect: Indirect::new(gpu)?,
        })
    }

    /// `output` must be a span of the elements, and not of their words.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [input, indices, output]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        let (winners, output_len) = (self.winners.span(), output.len() as u32);
        let [elements, words] =
            self.indirect.cover(steps, length, [ELEMENTS, ELEMENTS.times(self.words)]);
        for (round, groups) in [(0, elements), (1, elements), (2, words)] {
            let args = scatter::Args { input, indices, output, winners, length, output_len, round };
            steps.dispatch(&self.kernel, groups, args);
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.winners.bytes() + self.indirect.bytes()
    }
}
