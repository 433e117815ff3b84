//! The kernels that code a frame, and their order.

use std::ops::Range;

use upsweep::Prefix;
use upsweep::Result;
use upsweep::compress::ans::LANES;
use upsweep::compress::crc::CRC_SHAPE;
use upsweep::planning::cut;
use upsweep::primitives::ScanKernels;
use upsweep_gpu::plan::{Length, Player, Scratch, Span, Steps, check_disjoint};
use upsweep_gpu::same_constants;

use super::analysis::Analysis;
use super::prediction::{Frame, Prediction};
use super::programs::{Band, PACKETS, ROWS, WARPS, Working};
use crate::extension::{INTER_WORDS, MOST_OTHER_WORDS};
use crate::geometry::{BLOCK_LEN, Geometry};
use crate::losses::Losses;
use crate::model::{TABLES, ranges};
use crate::modes::{self, level_cost};
use crate::packet::states_start;
use crate::rate::{Cap, FINEST, Goal, LOSSLESS};
use crate::search::ROUNDS;
use crate::shaders::encode::rate_control::{self, Round, SEARCHED};
use crate::shaders::encode::{
    choose_modes, code_symbols, list_symbols, pack, search, sections, staging,
};
use crate::shaders::inter::write_index;
use crate::shaders::screen::repeats;
use crate::survey::{BINS, REFERENCE_STEP, count_shift, slopes};
use crate::{Rate, Stream, Tune};

same_constants!(staging: HEAD_HALVES = states_start(LANES) + 2 * LANES);
same_constants!(search: ROUNDS = ROUNDS, EMPTY_FIRST_PACKET = INTER_WORDS + 5);
same_constants!(sections: UNSETTLED = modes::UNSETTLED);
same_constants!(repeats: HASH_BITS = modes::HASH_BITS);
same_constants!(choose_modes:
    TILE_COST = modes::TILE_COST,
    TOKEN_COST = modes::TOKEN_COST,
    LOSSLESS_LEVEL_COST = level_cost(LOSSLESS, Tune::Psnr),
    PSNR_LEVEL_COST = level_cost(FINEST, Tune::Psnr),
    VISUAL_LEVEL_COST = level_cost(FINEST, Tune::Visual),
    LEAST_RIVAL = modes::LEAST_RIVAL,
    DROPPED_TOKENS = modes::DROPPED_TOKENS,
);
same_constants!(rate_control: BINS = BINS, REFERENCE_STEP = REFERENCE_STEP);

fn round_of(step: u32) -> Round {
    Round { before: step, split: 0, after: step }
}

/// The space in which a packet is put together, as `staging.wesl` lays it out.
fn staging_words(geometry: &Geometry) -> usize {
    (staging::STAGED_LENGTHS + staging::HEAD_HALVES) as usize + geometry.most_rans_halves() + LANES
}

/// Three more than the bits need: the word at which they end is cleared, and two are for `code_symbols.wesl`.
fn raw_words(geometry: &Geometry) -> usize {
    geometry.most_raw_halves() / 2 + 3
}

/// A packet's area of the extensions, as `sections.wesl` lays it out.
fn extension_words(geometry: &Geometry) -> usize {
    let most = MOST_OTHER_WORDS + geometry.per_packet * geometry.most_screen_bytes() / 4;
    sections::EXTENSION as usize + if geometry.has_extensions { most } else { 0 }
}

#[derive(Debug)]
pub struct Encoding {
    analysis: Analysis,
    /// Only an inter stream has one.
    prediction: Option<Box<Prediction>>,
    /// Version 1 has no modes. The scratch has the columns of screen tiles.
    choose_modes: Option<(choose_modes::Kernel, Scratch)>,
    list_symbols: list_symbols::Kernel,
    code_symbols: code_symbols::Kernel,
    search: search::Kernel,
    scan: ScanKernels,
    pack: pack::Kernel,
    working: Working,
    tables: Scratch,
    slopes: Scratch,
    heads: Scratch,
    staged: Scratch,
    raw: Scratch,
    extensions: Scratch,
    lengths: Scratch,
    offsets: Scratch,
    search_state: Scratch,
}

/// What one call reads and writes.
pub struct Arguments<'a> {
    pub frame: Span<'a>,
    pub(crate) goal: Goal,
    pub number: u32,
    /// The runs of lost packets in each earlier frame, the latest first.
    pub(crate) losses: Vec<Vec<Range<usize>>>,
    pub output: Span<'a>,
    pub total: Span<'a>,
}

impl<'a> Arguments<'a> {
    /// Checks what a caller gives for a whole frame.
    pub fn checked(
        stream: &Stream,
        frame: Span<'a>,
        rate: Rate,
        number: u32,
        losses: &mut Losses,
        [output, total]: [Span<'a>; 2],
    ) -> Result<Self> {
        let goal = Goal::new(stream, rate)?;
        let needed = match goal {
            Goal::Steps(_) => stream.max_coded_len() / 4,
            Goal::Cap(cap) => cap.words as usize,
        };
        let (output, total) = (cut(output, needed)?, cut(total, 1)?);
        check_disjoint(&[output, total], [frame])?;
        Ok(Self {
            frame,
            goal,
            number,
            losses: losses.take(number, stream.packet_count()),
            output,
            total,
        })
    }
}

impl Encoding {
    /// For `band`, and for any lower one.
    pub fn new(gpu: &dyn Player, band: &Band) -> Result<Self> {
        let (geometry, packets) = (&band.geometry, band.geometry.packets());
        let warps = band.warp_groups() * WARPS.workgroup as usize / LANES;
        let staged = Scratch::new(gpu, "the packets' staging", warps * staging_words(geometry))?;
        let ranges = (0..TABLES).flat_map(|table| ranges(band.stream.tune(), table));
        let tables: Vec<_> = ranges.map(|(start, frequency)| start << 16 | frequency).collect();
        let choose_modes = || -> Result<_> {
            let columns = Scratch::new(gpu, "the screen tiles' columns", band.values() / 2)?;
            Ok((band.converter(gpu, PACKETS).compile()?, columns))
        };
        Ok(Self {
            prediction: geometry
                .is_inter
                .then(|| Prediction::new(gpu, band).map(Box::new))
                .transpose()?,
            choose_modes: geometry.has_extensions.then(choose_modes).transpose()?,
            extensions: Scratch::new(
                gpu,
                "the packets' extensions",
                packets * extension_words(geometry),
            )?,
            working: Working::new(gpu, band)?,
            staged,
            tables: Scratch::with_words(gpu, "tables", &tables)?,
            slopes: Scratch::with_words(gpu, "the estimate's slopes", &slopes(&band.stream))?,
            heads: Scratch::new(gpu, "the blocks' ends", band.values() / BLOCK_LEN)?,
            raw: Scratch::new(gpu, "the packets' raw bits", packets * raw_words(geometry))?,
            lengths: Scratch::new(gpu, "the packets' lengths", packets)?,
            offsets: Scratch::new(gpu, "the packets' offsets", 3 * packets + 2)?,
            search_state: Scratch::new(gpu, "the search", search::LENGTHS as usize + 2 * packets)?,
            analysis: Analysis::new(gpu, band)?,
            list_symbols: band.entropy_coder(gpu, ROWS).compile()?,
            code_symbols: band.entropy_coder(gpu, WARPS).compile()?,
            search: band.program(gpu, ROWS).compile()?,
            scan: ScanKernels::sum(gpu, Prefix::Exclusive, packets)?,
            pack: band.program(gpu, CRC_SHAPE).compile()?,
        })
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, of: &Band, arguments: Arguments<'a>) {
        let Arguments { frame, goal, number, losses, output, total } = arguments;
        let (analysis, working, search) = (&self.analysis, &self.working, self.search_state.span());
        analysis.add_samples(
            steps,
            of,
            [frame, self.original()],
            goal.fixed_step() == Some(LOSSLESS),
        );
        if let Some(prediction) = &self.prediction {
            let tiles = analysis.tiles.span();
            prediction.add_mending(steps, of, tiles, &losses);
            prediction.add_residuals(steps, of, working, Frame { tiles, search, goal, number });
        }
        match goal {
            Goal::Steps(given) => {
                let first_tile = of.stream.geometry().tiles_of(of.first_packet).start;
                let split = given.split.saturating_sub(first_tile) as u32;
                let round = Round { before: given.before, split, after: given.after };
                let is_uniform = split == 0 && given.choosing == given.after;
                let chooses_first = of.geometry.has_sizes() && !is_uniform;
                if chooses_first {
                    analysis.add_levels(steps, working, of, search, round_of(given.choosing), true);
                }
                analysis.add_levels(steps, working, of, search, round, !chooses_first);
                self.add_modes(steps, of, round, given.exact);
                self.add_coding(steps, of, round, number);
            }
            Goal::Cap(cap) => {
                analysis.add_survey(steps, working, of);
                for round in 0..ROUNDS {
                    self.add_search(steps, of, round, cap);
                    analysis.add_levels(steps, working, of, search, round_of(SEARCHED), round == 0);
                    self.add_modes(steps, of, round_of(SEARCHED), cap.exact);
                    self.add_coding(steps, of, round_of(SEARCHED), number);
                }
            }
        }
        self.add_packing(steps, of, number, output, total);
        if let Some(prediction) = &self.prediction {
            prediction.add_reference(steps, of, output);
        }
    }

    /// The working samples of the frame itself, which in an intra stream are also what is transformed.
    fn original(&self) -> Span<'_> {
        self.prediction
            .as_ref()
            .map_or(&self.working.samples, |prediction| &prediction.original)
            .span()
    }

    /// Loads a lossy frame, and counts its coefficients into [`Encoding::histograms`].
    #[cfg(feature = "gpu")]
    pub(crate) fn add_survey<'a>(&'a self, steps: &mut Steps<'a>, of: &Band, frame: Span<'a>) {
        self.analysis.add_samples(steps, of, [frame, self.original()], false);
        self.analysis.add_survey(steps, &self.working, of);
    }

    pub(crate) fn histograms(&self) -> &Scratch {
        &self.analysis.histograms
    }

    fn add_search<'a>(&'a self, steps: &mut Steps<'a>, of: &Band, number: u32, cap: Cap) {
        let args = search::Args {
            histograms: self.histograms().span(),
            slopes: self.slopes.span(),
            lengths: self.lengths.span(),
            search: self.search_state.span(),
            band: of.params(),
            // Before the first round, the search's state is that of an earlier frame.
            round: round_of(if number == 0 { FINEST } else { SEARCHED }),
            number,
            cap: cap.words,
            finest: cap.finest,
            least: (of.stream.min_coded_len() / 4) as u32,
            count_shift: count_shift(&of.stream),
        };
        steps.dispatch(&self.search, 1, args);
    }

    fn add_modes<'a>(&'a self, steps: &mut Steps<'a>, of: &Band, round: Round, exact: u32) {
        let Some((kernel, columns)) = &self.choose_modes else { return };
        let args = choose_modes::Args {
            working: self.original(),
            blocks: self.working.blocks.span(),
            tiles: self.analysis.tiles.span(),
            search: self.search_state.span(),
            probabilities: self.working.probabilities.span(),
            columns: columns.span(),
            staged: self.staged.span(),
            extensions: self.extensions.span(),
            band: of.params(),
            round,
            staging_words: staging_words(&of.geometry) as u32,
            extension_words: extension_words(&of.geometry) as u32,
            column_len: 8,
            exact,
        };
        steps.dispatch(kernel, of.geometry.packets(), args);
    }

    /// Codes the levels into each packet's staging area.
    fn add_coding<'a>(&'a self, steps: &mut Steps<'a>, of: &Band, round: Round, frame_number: u32) {
        let (Working { blocks, sizes, kinds, .. }, band) = (&self.working, of.params());
        let [blocks, sizes, kinds, search, heads, raw, lengths] =
            [blocks, sizes, kinds, &self.search_state, &self.heads, &self.raw, &self.lengths]
                .map(Scratch::span);
        let raw_words = raw_words(&of.geometry) as u32;
        let (extensions, extension_words) =
            (self.extensions.span(), extension_words(&of.geometry) as u32);
        let args = list_symbols::Args {
            blocks,
            sizes,
            kinds,
            search,
            heads,
            raw,
            extensions,
            band,
            round,
            raw_words,
            extension_words,
        };
        steps.dispatch(&self.list_symbols, of.geometry.packets(), args);
        let args = code_symbols::Args {
            blocks,
            heads,
            adaptations: self.analysis.tiles.span(),
            tables: self.tables.span(),
            search,
            staged: self.staged.span(),
            raw,
            lengths,
            band,
            round,
            staging_words: staging_words(&of.geometry) as u32,
            raw_words,
            frame_number,
        };
        steps.dispatch(&self.code_symbols, of.warp_groups(), args);
    }

    fn add_packing<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        of: &Band,
        frame_number: u32,
        output: Span<'a>,
        total: Span<'a>,
    ) {
        let (lengths, offsets, packets) =
            (self.lengths.span(), self.offsets.span(), of.geometry.packets());
        self.scan.add(steps, lengths, offsets, None, Length::exactly(packets));
        let (crc_constants, stream_crc) = (self.working.crc_constants.span(), of.stream.crc());
        if let Some(prediction) = &self.prediction {
            let (tiles, band) = (self.analysis.tiles.span(), of.params());
            let args = write_index::Args {
                lengths,
                tiles,
                crc_constants,
                offsets,
                output,
                band,
                frame_number,
                stream_crc,
            };
            steps.dispatch(&prediction.write_index, 1, args);
        }
        let args = pack::Args {
            staged: self.staged.span(),
            raw: self.raw.span(),
            lengths,
            offsets,
            crc_constants,
            output,
            total,
            extensions: self.extensions.span(),
            band: of.params(),
            staging_words: staging_words(&of.geometry) as u32,
            raw_words: raw_words(&of.geometry) as u32,
            extension_words: extension_words(&of.geometry) as u32,
            stream_crc,
        };
        steps.dispatch(&self.pack, packets, args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        let Self { tables, slopes, heads, staged, raw, lengths, offsets, search_state, .. } = self;
        let own = [tables, slopes, heads, staged, raw, lengths, offsets, search_state];
        self.working.bytes()
            + self.extensions.bytes()
            + self.choose_modes.as_ref().map_or(0, |(_, columns)| columns.bytes())
            + self.prediction.as_ref().map_or(0, |prediction| prediction.scratch_bytes())
            + self.analysis.scratch_bytes()
            + self.scan.scratch_bytes()
            + own.map(Scratch::bytes).iter().sum::<u64>()
    }
}
