//! The kernels that an encoder of an inter stream has besides those of an intra one.

use std::ops::Range;

use upsweep::Result;
use upsweep::compress::crc::CRC_SHAPE;
use upsweep_gpu::plan::{Player, Scratch, Shape, Span, Steps};
use upsweep_gpu::same_constants;

use super::decoding::Decoding;
use super::programs::{Band, ROWS, Working};
use crate::cpu::inter::search::{FARTHEST_CENTRE, SCROLL_REACH, VOTE_BITS};
use crate::rate::{Goal, LOSSLESS};
use crate::shaders::encode::rate_control::SEARCHED;
use crate::shaders::inter::{find_motion, mend, subtract, summarise, vote, write_index};

same_constants!(find_motion: SCROLL_REACH = SCROLL_REACH, FARTHEST_CENTRE = FARTHEST_CENTRE);
same_constants!(vote: VOTE_BITS = VOTE_BITS);

/// A thread for each of the 8×8 places of the fine search.
const SEARCH: Shape = Shape::new(64, 1);

#[derive(Debug)]
pub(super) struct Prediction {
    mend: mend::Kernel,
    summarise: summarise::Kernel,
    find_motion: find_motion::Kernel,
    vote: vote::Kernel,
    subtract: subtract::Kernel,
    pub write_index: write_index::Kernel,
    /// It decodes each frame, and so holds the same reference as any receiver.
    decoding: Decoding,
    /// The working samples of the frame itself.
    pub original: Scratch,
    summaries: Scratch,
    sources: Scratch,
    lost: Scratch,
}

/// What a frame is predicted with, besides the reference.
pub(super) struct Frame<'a> {
    pub tiles: Span<'a>,
    pub search: Span<'a>,
    pub goal: Goal,
    pub number: u32,
}

impl Prediction {
    pub fn new(gpu: &dyn Player, band: &Band) -> Result<Self> {
        let rows = band.program(gpu, ROWS);
        Ok(Self {
            mend: rows.compile()?,
            summarise: band.converter(gpu, ROWS).compile()?,
            find_motion: band.converter(gpu, SEARCH).compile()?,
            vote: rows.compile()?,
            subtract: band.converter(gpu, ROWS).compile()?,
            write_index: band.program(gpu, CRC_SHAPE).compile()?,
            decoding: Decoding::new(gpu, band)?,
            original: Scratch::new(gpu, "the frame before its prediction", band.values() / 2)?,
            summaries: Scratch::new(
                gpu,
                "the frames' summaries",
                band.params().luma_len as usize / 4,
            )?,
            sources: Scratch::new(gpu, "the frames that were given", band.values())?,
            lost: Scratch::new(gpu, "lost packets", band.geometry.packets())?,
        })
    }

    /// `losses` has the runs of lost packets in each earlier frame, the latest first.
    pub fn add_mending<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        of: &Band,
        tiles: Span<'a>,
        losses: &[Vec<Range<usize>>],
    ) {
        let mut is_first = 1;
        for (lag, runs) in losses.iter().enumerate().rev() {
            // A frame that lost nothing still passes on what the earlier ones did.
            for four in runs.chunks(4).chain(runs.is_empty().then_some(&[][..])) {
                let run = |at: usize| four.get(at).cloned().unwrap_or_default();
                let args = mend::Args {
                    modes: self.decoding.modes(),
                    tiles,
                    band: of.params(),
                    starts: [0, 1, 2, 3].map(|at| run(at).start as u32),
                    ends: [0, 1, 2, 3].map(|at| run(at).end as u32),
                    lag: lag as u32,
                    is_first: std::mem::take(&mut is_first),
                };
                steps.dispatch(&self.mend, of.tile_groups(), args);
            }
        }
    }

    /// Makes the working samples of [`Prediction::original`], with its residuals in the tiles that are to be predicted.
    pub fn add_residuals<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        of: &Band,
        working: &'a Working,
        frame: Frame<'a>,
    ) {
        let Frame { tiles, search, goal, number } = frame;
        let (band, modes) = (of.params(), self.decoding.modes());
        let is_lossless = (goal.fixed_step() == Some(LOSSLESS)).into();
        let [working, summaries, sources, blocks, samples] =
            [&self.original, &self.summaries, &self.sources, &working.blocks, &working.samples]
                .map(Scratch::span);
        let luma_groups =
            |samples: usize| (band.luma_len as usize / samples).div_ceil(ROWS.workgroup as usize);
        steps.dispatch(
            &self.summarise,
            luma_groups(64),
            summarise::Args { working, modes, summaries, band, is_lossless },
        );
        let args =
            find_motion::Args { working, modes, summaries, sources, tiles, band, is_lossless };
        steps.dispatch(&self.find_motion, of.geometry.tiles(), args);
        steps.dispatch(&self.vote, 1, vote::Args { tiles, band });
        let args = subtract::Args {
            working,
            modes,
            references: self.decoding.references(),
            search,
            sources,
            tiles,
            blocks,
            samples,
            band,
            frame_number: number,
            step: goal.fixed_step().unwrap_or(SEARCHED),
        };
        steps.dispatch(&self.subtract, luma_groups(16), args);
    }

    /// Makes the next reference of a coded frame.
    pub fn add_reference<'a>(&'a self, steps: &mut Steps<'a>, of: &Band, coded: Span<'a>) {
        self.decoding.add_reference(steps, of, coded, self.lost.span());
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.decoding.scratch_bytes()
            + self.original.bytes()
            + self.summaries.bytes()
            + self.sources.bytes()
            + self.lost.bytes()
    }
}
