use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Shape, Span, Steps};

use crate::Result;
use crate::runtime::kernels::{Keys, program};
use crate::shaders::search;
use crate::types::order::Order;

const SHAPE: Shape = Shape::new(256, 1);

#[derive(Debug)]
pub(crate) struct SearchKernel {
    kernel: search::Kernel,
    order: Order,
    indirect: Indirect,
}

impl SearchKernel {
    pub fn new(gpu: &dyn Player, keys: Keys) -> Result<Self> {
        Ok(Self {
            kernel: program(gpu, SHAPE).with(keys.constants()).compile()?,
            order: keys.order,
            indirect: Indirect::new(gpu)?,
        })
    }

    /// With no `queries`, they are 0, 1, 2… in the bits that count.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [keys, queries, places]: [Span<'a>; 3],
        [key_count, query_count]: [Length<'a>; 2],
        counts_equals: bool,
    ) {
        let (lengths, counts_equals) = ((query_count, key_count), counts_equals.into());
        let args = search::Args {
            keys,
            queries,
            places,
            lengths,
            counts_equals,
            makes_queries: queries.is_empty().into(),
            first_bit: self.order.first_bit,
            bits: self.order.bits,
        };
        let [groups] = self.indirect.cover(steps, query_count, [Cover::tiles(SHAPE.tile())]);
        steps.dispatch(&self.kernel, groups, args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.indirect.bytes()
    }
}
