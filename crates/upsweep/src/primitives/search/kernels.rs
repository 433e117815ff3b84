use upsweep_gpu::plan::{Length, Player, Shape, Span, Steps};

use crate::Result;
use crate::runtime::kernels::{Keys, program};
use crate::shaders::search;

const SHAPE: Shape = Shape::new(256, 1);

#[derive(Debug)]
pub(crate) struct SearchKernel(search::Kernel);

impl SearchKernel {
    pub fn new(gpu: &dyn Player, keys: Keys) -> Result<Self> {
        Ok(Self(program(gpu, SHAPE).with(keys.constants()).compile()?))
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [keys, queries, places]: [Span<'a>; 3],
        [key_count, query_count]: [Length<'a>; 2],
        counts_equals: bool,
    ) {
        let (lengths, counts_equals) = ((query_count, key_count), counts_equals.into());
        let args = search::Args { keys, queries, places, lengths, counts_equals };
        steps.dispatch(&self.0, queries.len().div_ceil(SHAPE.tile()), args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        0
    }
}
