//! The kernels that code a frame, and their order.

use upsweep::Prefix;
use upsweep::Result;
use upsweep::compress::ans::LANES;
use upsweep::compress::crc::CRC_SHAPE;
use upsweep::planning::cut;
use upsweep::primitives::ScanKernels;
use upsweep_gpu::plan::{Length, Player, Scratch, Span, Steps, check_disjoint};
use upsweep_gpu::same_constants;
use upsweep_image::gpu::{Storage, frame_params};

use super::programs::{Band, CELLS, ROWS, Working};
use crate::geometry::Geometry;
use crate::packet::states_start;
use crate::quantiser::{
    COST_OF_ANY, COST_OF_DOUBLING, COST_OF_SPLIT, LOW_ROUNDING, MEAN_ROUNDING, PLAIN_ROUNDING,
};
use crate::rate::{Goal, LOSSLESS, ROUNDS};
use crate::shaders::encode::{analyse, load_frame, pack, predict, search, staging, write};
use crate::{Rate, Stream};

same_constants!(staging: HEAD_HALVES = states_start(LANES) + 2 * LANES);
same_constants!(search: ROUNDS = ROUNDS);

/// The space in which a packet is put together, as `staging.wesl` lays it out.
fn staging_words(geometry: &Geometry) -> usize {
    (staging::STAGED_LENGTHS + staging::HEAD_HALVES) as usize + geometry.most_rans_halves()
}

/// One more than the bits need, since the word at which they end is cleared.
fn raw_words(geometry: &Geometry) -> usize {
    geometry.most_raw_halves() / 2 + 1
}

#[derive(Debug)]
pub struct Encoding {
    load_frame: load_frame::Kernel,
    analyse: analyse::Kernel,
    predict: predict::Kernel,
    write: write::Kernel,
    search: search::Kernel,
    scan: ScanKernels,
    pack: pack::Kernel,
    working: Working,
    staged: Scratch,
    raw: Scratch,
    lengths: Scratch,
    offsets: Scratch,
    search_state: Scratch,
}

/// What one call reads and writes.
pub struct Arguments<'a> {
    pub frame: Span<'a>,
    pub(crate) goal: Goal,
    pub number: u32,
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
        [output, total]: [Span<'a>; 2],
    ) -> Result<Self> {
        let goal = Goal::new(stream, rate)?;
        let needed = goal.cap.map_or(stream.max_coded_len() / 4, |cap| cap as usize);
        let (output, total) = (cut(output, needed)?, cut(total, 1)?);
        check_disjoint(&[output, total], [frame])?;
        Ok(Self { frame, goal, number, output, total })
    }
}

impl Encoding {
    /// For `band`, and for any lower one.
    pub fn new(gpu: &dyn Player, band: &Band) -> Result<Self> {
        let (geometry, packets) = (&band.geometry, band.geometry.packets());
        let staged = Scratch::new(gpu, "the packets' staging", packets * staging_words(geometry))?;
        let (format, rows) = (&geometry.format, band.program(gpu, ROWS));
        let load_frame = load_frame::Constants { is_rgb: format.layout.is_rgb() };
        let analyse = analyse::Constants {
            plain_rounding: PLAIN_ROUNDING as u32,
            low_rounding: LOW_ROUNDING as u32,
            mean_rounding: MEAN_ROUNDING as u32,
            cost_of_any: COST_OF_ANY as u32,
            cost_of_doubling: COST_OF_DOUBLING as u32,
            cost_of_split: COST_OF_SPLIT as u32,
        };
        Ok(Self {
            working: Working::new(gpu, band)?,
            staged,
            raw: Scratch::new(gpu, "the packets' raw bits", packets * raw_words(geometry))?,
            lengths: Scratch::new(gpu, "the packets' lengths", packets)?,
            offsets: Scratch::new(gpu, "the packets' offsets", packets)?,
            search_state: Scratch::new(gpu, "the search", 5)?,
            load_frame: rows
                .clone()
                .with(Storage::of(format).reader())
                .with(load_frame)
                .compile()?,
            analyse: band.program(gpu, CELLS).with(analyse).compile()?,
            predict: rows.compile()?,
            write: band.entropy_coder(gpu).compile()?,
            search: rows.compile()?,
            scan: ScanKernels::sum(gpu, Prefix::Exclusive, packets)?,
            pack: band.program(gpu, CRC_SHAPE).compile()?,
        })
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, of: &Band, arguments: Arguments<'a>) {
        let Arguments { frame, goal: Goal { step, cap }, number, output, total } = arguments;
        let (geometry, working, band) = (&of.geometry, &self.working, of.params());
        let [samples, blocks, sizes, basis, kinds, tables] = [
            &working.samples,
            &working.blocks,
            &working.sizes,
            &working.basis,
            &working.kinds,
            &working.tables,
        ]
        .map(Scratch::span);
        let [search, staged, raw, lengths, offsets] =
            [&self.search_state, &self.staged, &self.raw, &self.lengths, &self.offsets]
                .map(Scratch::span);
        let (staging_words, raw_words) =
            (staging_words(geometry) as u32, raw_words(geometry) as u32);
        let rows = of.values().div_ceil(ROWS.tile());

        let source = frame_params(&geometry.format);
        steps.dispatch(
            &self.load_frame,
            rows,
            load_frame::Args { input: frame, samples, band, source, step },
        );
        for round in 0..if cap.is_some() { ROUNDS } else { 1 } {
            if step == LOSSLESS {
                steps.dispatch(&self.predict, rows, predict::Args { samples, blocks, band });
            } else {
                let args =
                    analyse::Args { samples, basis, search, blocks, sizes, band, step, round };
                steps.dispatch(&self.analyse, of.values() / CELLS.tile(), args);
            }
            let args = write::Args {
                blocks,
                sizes,
                kinds,
                tables,
                search,
                staged,
                raw,
                lengths,
                band,
                step,
                round,
                staging_words,
                raw_words,
                frame_number: number,
            };
            steps.dispatch(&self.write, of.warp_groups(), args);
            if let Some(cap) = cap.filter(|_| round + 1 < ROUNDS) {
                steps.dispatch(
                    &self.search,
                    1,
                    search::Args { lengths, search, band, step, round, cap },
                );
            }
        }
        self.scan.add(steps, lengths, offsets, None, Length::exactly(geometry.packets()));
        let (crc_constants, stream_crc) = (working.crc_constants.span(), of.stream_crc);
        let args = pack::Args {
            staged,
            raw,
            lengths,
            offsets,
            crc_constants,
            output,
            total,
            band,
            staging_words,
            raw_words,
            stream_crc,
        };
        steps.dispatch(&self.pack, geometry.packets(), args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        let own = [&self.staged, &self.raw, &self.lengths, &self.offsets, &self.search_state];
        self.working.bytes()
            + self.scan.scratch_bytes()
            + own.map(Scratch::bytes).iter().sum::<u64>()
    }
}
