use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Shape, Span, Steps};

use crate::Result;
use crate::runtime::kernels::{Keys, program};
use crate::shaders::merge;

const SHAPE: Shape = Shape::new(128, 8);

#[derive(Debug)]
pub(crate) struct MergeKernel {
    kernel: merge::Kernel,
    value_words: usize,
    indirect: Indirect,
}

impl MergeKernel {
    pub fn new(gpu: &dyn Player, keys: Keys, value_words: usize) -> Result<Self> {
        Ok(Self {
            kernel: program(gpu, SHAPE).with(keys.constants()).compile()?,
            value_words,
            indirect: Indirect::new(gpu)?,
        })
    }

    /// The keys and the values each have the left side, the right side and the output.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [left, right, merged]: [Span<'a>; 3],
        values: Option<[Span<'a>; 3]>,
        lengths: [Length<'a>; 2],
    ) {
        let value_words = values.map_or(0, |_| self.value_words as u32);
        let [left_values, right_values, merged_values] = values.unwrap_or_default();
        let lengths = lengths.into();
        let [groups] = self.indirect.cover_sum(steps, lengths, [Cover::tiles(SHAPE.tile())]);
        let args = merge::Args {
            left,
            right,
            merged,
            left_values,
            right_values,
            merged_values,
            lengths,
            value_words,
        };
        steps.dispatch(&self.kernel, groups, args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.indirect.bytes()
    }
}
