//! The dispatches that pick the best places among scores.

use upsweep::Result;
use upsweep_gpu::plan::{Player, Scratch, Shape, Span, Steps};

use crate::gpu::program;
use crate::matching::{FindOptions, MatchMethod, Template};
use crate::shaders::matching::{best, pick, row_bests};

/// Places of a row that share a word of hidden bits.
const SEGMENT: usize = best::SEGMENT as usize;
const PICKS_PER_DISPATCH: usize = 16;

#[derive(Debug)]
pub(crate) struct Picker {
    template: Template,
    method: MatchMethod,
    places: [usize; 2],
    row_bests: row_bests::Kernel,
    pick: pick::Kernel,
    bests: Scratch,
}

impl Picker {
    pub fn new(
        gpu: &dyn Player,
        template: &Template,
        method: MatchMethod,
        places: [usize; 2],
    ) -> Result<Self> {
        Ok(Self {
            template: template.clone(),
            method,
            places,
            row_bests: program(gpu, Shape::new(64, best::SEGMENT)).compile()?,
            pick: program(gpu, Shape::new(256, best::SEGMENT)).compile()?,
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
        let (bests, sign, least) =
            (self.bests.span(), self.method.sign(), options.least(self.method));
        let search = best::Search { across: across as u32, down: down as u32, sign, least };
        steps.dispatch(&self.row_bests, down, row_bests::Args { scores, bests, search });

        let top = options.top.min(across.div_ceil(size.width) * down.div_ceil(size.height));
        let [perfect, slack] = self.method.perfect(&self.template.0);
        for first in (0..top.max(1)).step_by(PICKS_PER_DISPATCH) {
            let args = pick::Args {
                scores,
                bests,
                places,
                count,
                search,
                first_rank: first as u32,
                end_rank: top.min(first + PICKS_PER_DISPATCH) as u32,
                top: top as u32,
                template_width: size.width as u32,
                template_height: size.height as u32,
                perfect,
                slack,
            };
            steps.dispatch(&self.pick, 1, args);
        }
    }
}
