//! The dispatches that pick the best places among scores.

use upsweep::{Gpu, Result};
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Steps};
use upsweep_gpu::tuning::Shape;

use crate::gpu::{SUMMIT, trusted};
use crate::matching::{FindOptions, MatchMethod, Template};

/// Places of a row that share a word of hidden bits.
const SEGMENT: usize = 32;
const PICKS_PER_DISPATCH: usize = 16;

#[derive(Debug)]
pub(crate) struct Picker {
    template: Template,
    method: MatchMethod,
    places: [usize; 2],
    rank: Kernel,
    pick: Kernel,
    bests: Scratch,
}

impl Picker {
    pub fn new(
        gpu: &Gpu,
        template: &Template,
        method: MatchMethod,
        places: [usize; 2],
    ) -> Result<Self> {
        let program = |name, workgroup, file| {
            trusted(gpu, name, Shape::new(workgroup, SEGMENT as u32))
                .typed("scores", "f32")
                .vectors("bests")
                .params(&["across", "down", "sign", "least"])
                .with_workgroup_scan()
                .include(include_str!("best.wgsl"))
                .include(file)
        };
        let pick = program("pick places", 256, include_str!("pick.wgsl"))
            .buffers(&["places", "count"])
            .params(&[
                "first_rank",
                "end_rank",
                "top",
                "template_width",
                "template_height",
                "perfect",
                "slack",
            ])
            .include(SUMMIT);
        Ok(Self {
            template: template.clone(),
            method,
            places,
            rank: program("rank places", 64, include_str!("rank.wgsl")).compile()?,
            pick: pick.compile()?,
            bests: Scratch::new(
                gpu,
                "the best places",
                4 * places[1] * (1 + places[0].div_ceil(SEGMENT)),
            )?,
        })
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.bests.bytes()
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        scores: Span<'a>,
        options: FindOptions,
        places: Span<'a>,
        count: Span<'a>,
    ) {
        let (size, [across, down]) = (self.template.size(), self.places);
        let set = |call: &mut Call<'a>| {
            call.bind_all([("scores", scores), ("bests", self.bests.span())])
                .set_sizes([("across", across), ("down", down)])
                .set_all([
                    ("sign", self.method.sign().to_bits()),
                    ("least", options.least(self.method).to_bits()),
                ]);
        };
        set(steps.call(&self.rank, down));

        let top = options.top.min(across.div_ceil(size.width) * down.div_ceil(size.height));
        let [perfect, slack] = self.method.perfect(&self.template.0).map(f32::to_bits);
        for first in (0..top.max(1)).step_by(PICKS_PER_DISPATCH) {
            set(steps
                .call(&self.pick, 1)
                .bind_all([("places", places), ("count", count)])
                .set_sizes([
                    ("first_rank", first),
                    ("end_rank", top.min(first + PICKS_PER_DISPATCH)),
                    ("top", top),
                ])
                .set_sizes([("template_width", size.width), ("template_height", size.height)])
                .set_all([("perfect", perfect), ("slack", slack)]));
        }
    }
}
