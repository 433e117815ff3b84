//! The kernels that decode a frame, and their order.

use upsweep::compress::ans::LANES;
use upsweep::compress::crc::{CRC_SHAPE, with_crc};
use upsweep::{Gpu, Result};
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::Steps;
use upsweep_image::gpu::{Storage, writer_groups};

use super::programs::{Band, CELLS, ROWS, TEAMS, TOKENS, Working, with_model, with_transform};
use crate::Concealment;
use crate::rate::DEEPEST_LOSSY;

#[derive(Debug)]
pub(super) struct Decoding {
    verify: Kernel,
    drop_stale: Kernel,
    read: Kernel,
    expand: Kernel,
    synthesise: Kernel,
    unpredict: Kernel,
    export: Kernel,
    working: Working,
    steps: Scratch,
    strings: Scratch,
}

/// What one call reads and writes.
pub(super) struct Arguments<'a> {
    pub coded: Span<'a>,
    pub concealment: Concealment,
    pub frame: Span<'a>,
    pub lost: Span<'a>,
}

/// As `raw_bits.wgsl` lays them out.
const STRING_WORDS: usize = 4 + 2 * LANES;

fn with_raw_bits(program: Program) -> Program {
    program
        .fully_checked()
        .buffers(&["coded", "strings"])
        .constant("STRING_WORDS", STRING_WORDS as u32)
        .include(include_str!("raw_bits.wgsl"))
}

impl Decoding {
    /// For `band`, and for any lower one.
    pub fn new(gpu: &Gpu, band: &Band) -> Result<Self> {
        let (working, format) = (Working::new(gpu, band)?, band.geometry.format);
        let program = |name, shape| band.program(gpu, name, shape).buffers(&["steps"]);
        // Those that see the coded words keep all checks. The loops of the others depend on no data.
        let verify = with_crc(program("verify packets", CRC_SHAPE).fully_checked())
            .buffers(&["coded"])
            .params(&["coded_words", "most_words", "seal"])
            .constant("DEEPEST_LOSSY", DEEPEST_LOSSY);
        let read = with_raw_bits(with_model(program("read packets", TEAMS)))
            .buffers(&["lost"])
            .vectors("tables");
        let expand = with_raw_bits(band.program(gpu, "expand tokens", ROWS))
            .constant("LANES", LANES as u32)
            .vectors("blocks")
            .include(TOKENS);
        let synthesise = with_transform(program("synthesise cells", CELLS))
            .buffers(&["samples", "blocks", "sizes"]);
        let unpredict = program("restore samples", ROWS)
            .buffers(&["samples", "blocks"])
            .include(include_str!("median.wgsl"));
        let export = Storage::of(&format)
            .with_writer(program("export frame", ROWS))
            .flag("IS_RGB", format.layout.is_rgb())
            .buffers(&["samples"])
            .params(&["keeps"]);
        Ok(Self {
            verify: verify.include(include_str!("verify.wgsl")).compile()?,
            drop_stale: program("drop stale packets", ROWS)
                .include(include_str!("drop_stale.wgsl"))
                .compile()?,
            read: read.include(include_str!("read.wgsl")).compile()?,
            expand: expand.include(include_str!("expand.wgsl")).compile()?,
            synthesise: synthesise.include(include_str!("synthesise.wgsl")).compile()?,
            unpredict: unpredict.include(include_str!("unpredict.wgsl")).compile()?,
            export: export.include(include_str!("export.wgsl")).compile()?,
            working,
            strings: Scratch::new(
                gpu,
                "the packets' raw bits",
                band.geometry.packets() * STRING_WORDS,
            )?,
            steps: Scratch::new(gpu, "the packets' steps", band.geometry.packets())?,
        })
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, band: &Band, arguments: Arguments<'a>) {
        let Arguments { coded, concealment, frame, lost } = arguments;
        let (geometry, working, format) = (&band.geometry, &self.working, band.geometry.format);
        let (samples, blocks, sizes) = (
            ("samples", working.samples.span()),
            ("blocks", working.blocks.span()),
            ("sizes", working.sizes.span()),
        );
        let of_packets = ("steps", self.steps.span());
        let raw_bits = [("coded", coded), ("strings", self.strings.span())];
        let cells = 2 * format.layout.components() * geometry.across * geometry.down;

        band.call(steps, &self.verify, geometry.packets())
            .bind_all([
                of_packets,
                ("coded", coded),
                ("crc_constants", working.crc_constants.span()),
            ])
            .set_all([
                ("coded_words", coded.len() as u32),
                ("most_words", geometry.most_packet_words() as u32),
                ("seal", band.seal),
            ]);
        band.call(steps, &self.drop_stale, 1).bind_all([of_packets]);
        band.call(steps, &self.read, band.teams())
            .bind_all([of_packets, blocks, sizes, ("lost", lost)])
            .bind_all(raw_bits)
            .bind_all([("tables", working.tables.span()), ("kinds", working.kinds.span())]);
        band.call(steps, &self.expand, band.values().div_ceil(ROWS.tile()))
            .bind_all(raw_bits)
            .bind_all([blocks]);
        band.call(steps, &self.synthesise, band.values() / CELLS.tile()).bind_all([
            of_packets,
            samples,
            blocks,
            sizes,
            ("basis", working.basis.span()),
        ]);
        band.call(steps, &self.unpredict, cells.div_ceil(ROWS.workgroup as usize))
            .bind_all([of_packets, samples, blocks]);
        band.call(steps, &self.export, writer_groups(&format, ROWS))
            .bind_all([of_packets, samples, ("output", frame)])
            .set_all([
                ("out_depth", format.depth),
                ("keeps", (concealment == Concealment::Keep).into()),
            ]);
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.working.bytes() + self.steps.bytes() + self.strings.bytes()
    }
}
