//! The kernels that make levels of a frame.

use upsweep::Result;
use upsweep_gpu::plan::{Player, Scratch, Span, Steps};
use upsweep_gpu::same_constants;
use upsweep_image::gpu::{Storage, frame_params};

use super::programs::{Band, CELLS, ROWS, Working};
use crate::geometry::BLOCK_LEN;
use crate::modes::SHARP_EDGE;
use crate::quantiser::{
    COST_OF_ANY, COST_OF_DOUBLING, COST_OF_SPLIT, LOW_ROUNDING, MEAN_ROUNDING, PLAIN_ROUNDING,
    VISIBLE_TEXTURE,
};
use crate::rate::LOSSLESS;
use crate::shaders::encode::rate_control::Round;
use crate::shaders::encode::sections::{GLOBAL_MOTION, LOOKS};
use crate::shaders::encode::{
    adapt, analyse, analyse_blocks, block_transform, divisors, load_frame, predict, survey,
};
use crate::survey::BINS;

same_constants!(adapt: VISIBLE_TEXTURE = VISIBLE_TEXTURE, SHARP_EDGE = SHARP_EDGE);
same_constants!(divisors:
    PLAIN_ROUNDING = PLAIN_ROUNDING,
    LOW_ROUNDING = LOW_ROUNDING,
    MEAN_ROUNDING = MEAN_ROUNDING,
);
same_constants!(analyse:
    COST_OF_ANY = COST_OF_ANY,
    COST_OF_DOUBLING = COST_OF_DOUBLING,
    COST_OF_SPLIT = COST_OF_SPLIT,
);

#[derive(Debug)]
enum Transform {
    Fast(analyse_blocks::Kernel),
    Best(analyse::Kernel),
}

#[derive(Debug)]
pub(super) struct Analysis {
    load_frame: load_frame::Kernel,
    /// Version 1 has no use for it.
    adapt: Option<adapt::Kernel>,
    survey: survey::Kernel,
    transform: Transform,
    predict: predict::Kernel,
    /// What `sections.wesl` describes, which starts with the tiles' adaptations.
    pub tiles: Scratch,
    pub histograms: Scratch,
}

/// The workgroups of a kernel that is built on `block_transform.wesl`.
fn block_groups(of: &Band) -> usize {
    of.values().div_ceil(ROWS.tile() * block_transform::TURNS as usize)
}

impl Analysis {
    pub fn new(gpu: &dyn Player, band: &Band) -> Result<Self> {
        let (geometry, rows) = (&band.geometry, band.program(gpu, ROWS));
        let sections = if geometry.is_inter { GLOBAL_MOTION } else { LOOKS + 1 } as usize;
        Ok(Self {
            load_frame: band
                .converter(gpu, ROWS)
                .with(Storage::of(&geometry.format).reader())
                .compile()?,
            adapt: geometry.has_extensions.then(|| rows.compile()).transpose()?,
            survey: rows.compile()?,
            transform: match geometry.has_sizes() {
                false => Transform::Fast(rows.compile()?),
                true => Transform::Best(band.program(gpu, CELLS).compile()?),
            },
            predict: rows.compile()?,
            tiles: Scratch::new(gpu, "the tiles' plans", sections * geometry.tiles() + 2)?,
            histograms: Scratch::new(gpu, "the survey", 2 * BINS)?,
        })
    }

    /// Makes working samples of a frame, and finds each tile's adaptation and its looks.
    pub fn add_samples<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        of: &Band,
        [input, samples]: [Span<'a>; 2],
        lossless: bool,
    ) {
        let (histograms, band) = (self.histograms.span(), of.params());
        let (source, is_lossless) = (frame_params(&of.geometry.format), lossless.into());
        let args = load_frame::Args { input, samples, histograms, band, source, is_lossless };
        steps.dispatch(&self.load_frame, of.values().div_ceil(ROWS.tile()), args);
        if let Some(kernel) = &self.adapt {
            let groups = (band.luma_len as usize / BLOCK_LEN).div_ceil(ROWS.workgroup as usize);
            steps.dispatch(
                kernel,
                groups,
                adapt::Args { samples, tiles: self.tiles.span(), band, is_lossless },
            );
        }
    }

    pub fn add_survey<'a>(&'a self, steps: &mut Steps<'a>, working: &'a Working, of: &Band) {
        let [samples, matrices, adaptations, histograms] =
            [&working.samples, &working.matrices, &self.tiles, &self.histograms].map(Scratch::span);
        let args = survey::Args { samples, matrices, adaptations, histograms, band: of.params() };
        steps.dispatch(&self.survey, block_groups(of), args);
    }

    /// Unless it `chooses`, the best preset keeps the transforms that it chose last.
    pub fn add_levels<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        working: &'a Working,
        of: &Band,
        search: Span<'a>,
        round: Round,
        chooses: bool,
    ) {
        let (Working { samples, blocks, sizes, basis, matrices, .. }, band) =
            (working, of.params());
        let [samples, blocks, sizes, basis, matrices, adaptations] =
            [samples, blocks, sizes, basis, matrices, &self.tiles].map(Scratch::span);
        match &self.transform {
            _ if round.after == LOSSLESS => {
                let groups = of.values().div_ceil(ROWS.tile());
                steps.dispatch(&self.predict, groups, predict::Args { samples, blocks, band });
            }
            Transform::Fast(kernel) => {
                let args = analyse_blocks::Args {
                    samples,
                    matrices,
                    adaptations,
                    search,
                    blocks,
                    band,
                    round,
                };
                steps.dispatch(kernel, block_groups(of), args);
            }
            Transform::Best(kernel) => {
                let (groups, chooses) =
                    (of.values().div_ceil(CELLS.tile() * analyse::TURNS as usize), chooses.into());
                let args = analyse::Args {
                    samples,
                    basis,
                    matrices,
                    adaptations,
                    search,
                    blocks,
                    sizes,
                    band,
                    round,
                    chooses,
                };
                steps.dispatch(kernel, groups, args);
            }
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.tiles.bytes() + self.histograms.bytes()
    }
}
