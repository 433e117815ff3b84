//! The kernels that code a frame, and their order.

use upsweep::compress::ans::LANES;
use upsweep::compress::crc::{CRC_SHAPE, with_crc};
use upsweep::primitives::ScanKernels;
use upsweep::{Gpu, Result};
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_image::gpu::Storage;

use super::programs::{Band, CELLS, ROWS, TEAMS, Working, with_model, with_transform};
use crate::geometry::Geometry;
use crate::packet::states_start;
use crate::quantiser::{
    COST_OF_ANY, COST_OF_DOUBLING, COST_OF_SPLIT, LOW_ROUNDING, MEAN_ROUNDING, PLAIN_ROUNDING,
};
use crate::rate::{Goal, LOSSLESS, ROUNDS};

/// A packet's room has the lengths of its parts, and then a word for each half of its head and of its
/// rANS words.
const ROOM_HEAD: usize = 4;
const HEAD_HALVES: usize = states_start(LANES) + 2 * LANES;

fn room_words(geometry: &Geometry) -> usize {
    ROOM_HEAD + HEAD_HALVES + geometry.most_rans_halves()
}

/// One more than the bits need, since the word at which they end is cleared.
fn raw_words(geometry: &Geometry) -> usize {
    geometry.most_raw_halves() / 2 + 1
}

#[derive(Debug)]
pub(super) struct Encoding {
    import: Kernel,
    analyse: Kernel,
    predict: Kernel,
    write: Kernel,
    search: Kernel,
    scan: ScanKernels,
    pack: Kernel,
    working: Working,
    rooms: Scratch,
    raw: Scratch,
    lengths: Scratch,
    offsets: Scratch,
    search_state: Scratch,
}

/// What one call reads and writes.
pub(super) struct Arguments<'a> {
    pub frame: Span<'a>,
    pub goal: Goal,
    pub number: u32,
    pub output: Span<'a>,
    pub total: Span<'a>,
}

fn with_rounds(program: Program) -> Program {
    program.buffers(&["search"]).params(&["step", "round"]).include(include_str!("round.wgsl"))
}

fn with_rooms(program: Program) -> Program {
    program
        .buffers(&["rooms", "lengths"])
        .params(&["room"])
        .constant("ROOM_HEAD", ROOM_HEAD as u32)
        .constant("HEAD_HALVES", HEAD_HALVES as u32)
}

impl Encoding {
    /// For `band`, and for any lower one.
    pub fn new(gpu: &Gpu, band: &Band) -> Result<Self> {
        let (geometry, packets) = (&band.geometry, band.geometry.packets());
        let rooms = Scratch::new(gpu, "the packets' rooms", packets * room_words(geometry))?;
        let import = Storage::of(&geometry.format)
            .with_reader(band.program(gpu, "import frame", ROWS))
            .flag("IS_RGB", geometry.format.layout.is_rgb())
            .vectors("samples")
            .params(&["step"]);
        let analyse = with_rounds(with_transform(band.program(gpu, "analyse cells", CELLS)))
            .buffers(&["samples", "blocks", "sizes"])
            .constant("PLAIN_ROUNDING", PLAIN_ROUNDING as u32)
            .constant("LOW_ROUNDING", LOW_ROUNDING as u32)
            .constant("MEAN_ROUNDING", MEAN_ROUNDING as u32)
            .constant("COST_OF_ANY", COST_OF_ANY as u32)
            .constant("COST_OF_DOUBLING", COST_OF_DOUBLING as u32)
            .constant("COST_OF_SPLIT", COST_OF_SPLIT as u32);
        let predict = band
            .program(gpu, "predict samples", ROWS)
            .buffers(&["samples"])
            .vectors("blocks")
            .include(include_str!("median.wgsl"));
        let write = with_rooms(with_rounds(with_model(band.program(gpu, "write packets", TEAMS))))
            .buffers(&["tables"])
            .atomics("raw")
            .params(&["raw_words", "number"]);
        let search = with_rounds(band.program(gpu, "search for a step", ROWS))
            .buffers(&["lengths"])
            .params(&["cap"])
            .constant("ROUNDS", ROUNDS);
        let pack = with_rooms(with_crc(band.program(gpu, "pack packets", CRC_SHAPE)))
            .buffers(&["raw", "offsets", "output", "total"])
            .params(&["raw_words", "seal"]);
        Ok(Self {
            working: Working::new(gpu, band)?,
            rooms,
            raw: Scratch::new(gpu, "the packets' raw bits", packets * raw_words(geometry))?,
            lengths: Scratch::new(gpu, "the packets' lengths", packets)?,
            offsets: Scratch::new(gpu, "the packets' offsets", packets)?,
            search_state: Scratch::new(gpu, "the search", 5)?,
            import: import.include(include_str!("import.wgsl")).compile()?,
            analyse: analyse.include(include_str!("analyse.wgsl")).compile()?,
            predict: predict.include(include_str!("predict.wgsl")).compile()?,
            write: write.include(include_str!("write.wgsl")).compile()?,
            search: search.include(include_str!("search.wgsl")).compile()?,
            scan: ScanKernels::offsets(gpu, packets)?,
            pack: pack.include(include_str!("pack.wgsl")).compile()?,
        })
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, band: &Band, arguments: Arguments<'a>) {
        let Arguments { frame, goal, number, output, total } = arguments;
        let (geometry, working) = (&band.geometry, &self.working);
        let (samples, blocks, sizes) = (
            ("samples", working.samples.span()),
            ("blocks", working.blocks.span()),
            ("sizes", working.sizes.span()),
        );
        let (search, lengths) =
            (("search", self.search_state.span()), ("lengths", self.lengths.span()));
        let rooms = [("rooms", self.rooms.span()), ("raw", self.raw.span()), lengths];
        let room_sizes =
            [("room", room_words(geometry) as u32), ("raw_words", raw_words(geometry) as u32)];
        let rows = band.values().div_ceil(ROWS.tile());

        band.call(steps, &self.import, rows)
            .bind_all([("input", frame), samples])
            .set("in_depth", geometry.format.depth)
            .set("step", goal.step);
        for round in 0..if goal.cap.is_some() { ROUNDS } else { 1 } {
            let of_round = [("step", goal.step), ("round", round)];
            if goal.step == LOSSLESS {
                band.call(steps, &self.predict, rows).bind_all([samples, blocks]);
            } else {
                band.call(steps, &self.analyse, band.values() / CELLS.tile())
                    .bind_all([samples, blocks, sizes, search, ("basis", working.basis.span())])
                    .set_all(of_round);
            }
            band.call(steps, &self.write, band.teams())
                .bind_all([
                    blocks,
                    sizes,
                    search,
                    ("tables", working.tables.span()),
                    ("kinds", working.kinds.span()),
                ])
                .bind_all(rooms)
                .set_all(of_round.into_iter().chain(room_sizes))
                .set("number", number);
            if let Some(cap) = goal.cap.filter(|_| round + 1 < ROUNDS) {
                band.call(steps, &self.search, 1)
                    .bind_all([search, lengths])
                    .set_all(of_round)
                    .set("cap", cap);
            }
        }
        self.scan.add(
            steps,
            lengths.1,
            self.offsets.span(),
            None,
            Length::exactly(geometry.packets()),
        );
        band.call(steps, &self.pack, geometry.packets())
            .bind_all(rooms)
            .bind_all([("offsets", self.offsets.span()), ("output", output), ("total", total)])
            .bind("crc_constants", working.crc_constants.span())
            .set_all(room_sizes)
            .set("seal", band.seal);
    }

    pub fn scratch_bytes(&self) -> u64 {
        let own = [&self.rooms, &self.raw, &self.lengths, &self.offsets, &self.search_state];
        self.working.bytes()
            + self.scan.scratch_bytes()
            + own.map(Scratch::bytes).iter().sum::<u64>()
    }
}
