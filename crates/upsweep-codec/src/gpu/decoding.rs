//! The kernels that decode a frame, and their order.

use upsweep::Result;
use upsweep::compress::crc::CRC_SHAPE;
use upsweep::planning::cut;
use upsweep_gpu::plan::{Player, Scratch, Span, Steps, check_disjoint};
use upsweep_gpu::same_constants;
use upsweep_image::gpu::{Storage, frame_params, writer_groups};

use super::programs::{Band, CELLS, ROWS, Working};
use crate::rate::DEEPEST_LOSSY;
use crate::shaders::decode::{
    drop_stale, expand, raw_bits, read, store_frame, synthesise, unpredict, verify,
};
use crate::{Concealment, Stream};

same_constants!(verify: DEEPEST_LOSSY = DEEPEST_LOSSY);

#[derive(Debug)]
pub struct Decoding {
    verify: verify::Kernel,
    drop_stale: drop_stale::Kernel,
    read: read::Kernel,
    expand: expand::Kernel,
    synthesise: synthesise::Kernel,
    unpredict: unpredict::Kernel,
    store_frame: store_frame::Kernel,
    working: Working,
    steps: Scratch,
    strings: Scratch,
}

/// What one call reads and writes.
pub struct Arguments<'a> {
    pub coded: Span<'a>,
    pub concealment: Concealment,
    pub frame: Span<'a>,
    pub lost: Span<'a>,
}

impl<'a> Arguments<'a> {
    /// Checks what a caller gives for a whole frame.
    pub fn checked(
        stream: &Stream,
        [coded, frame, lost]: [Span<'a>; 3],
        concealment: Concealment,
    ) -> Result<Self> {
        let (coded, lost) =
            (coded.take(stream.max_coded_len() / 4), cut(lost, stream.packet_count())?);
        check_disjoint(&[frame, lost], [coded])?;
        Ok(Self { coded, concealment, frame, lost })
    }
}

impl Decoding {
    /// For `band`, and for any lower one.
    pub fn new(gpu: &dyn Player, band: &Band) -> Result<Self> {
        let (working, format) = (Working::new(gpu, band)?, band.geometry.format);
        let (rows, is_rgb) = (band.program(gpu, ROWS), format.layout.is_rgb());
        // Those that see the coded words keep all checks. The loops of the others depend on no data.
        Ok(Self {
            verify: band.program(gpu, CRC_SHAPE).fully_checked().compile()?,
            drop_stale: rows.compile()?,
            read: band.entropy_coder(gpu).fully_checked().compile()?,
            expand: rows.clone().fully_checked().compile()?,
            synthesise: band.program(gpu, CELLS).compile()?,
            unpredict: rows.compile()?,
            store_frame: rows
                .with(Storage::of(&format).writer())
                .with(store_frame::Constants { is_rgb })
                .compile()?,
            working,
            strings: Scratch::new(
                gpu,
                "the packets' raw bits",
                band.geometry.packets() * raw_bits::STRING_WORDS as usize,
            )?,
            steps: Scratch::new(gpu, "the packets' steps", band.geometry.packets())?,
        })
    }

    pub fn add<'a>(&'a self, list: &mut Steps<'a>, of: &Band, arguments: Arguments<'a>) {
        let Arguments { coded, concealment, frame, lost } = arguments;
        let (geometry, working, format, band) =
            (&of.geometry, &self.working, &of.geometry.format, of.params());
        let [samples, blocks, sizes, basis, kinds, tables] = [
            &working.samples,
            &working.blocks,
            &working.sizes,
            &working.basis,
            &working.kinds,
            &working.tables,
        ]
        .map(Scratch::span);
        let (steps, strings) = (self.steps.span(), self.strings.span());
        let cells = 2 * format.layout.components() * geometry.across * geometry.down;

        let args = verify::Args {
            coded,
            crc_constants: working.crc_constants.span(),
            steps,
            band,
            coded_words: coded.len() as u32,
            most_words: geometry.most_packet_words() as u32,
            stream_crc: of.stream_crc,
        };
        list.dispatch(&self.verify, geometry.packets(), args);
        list.dispatch(&self.drop_stale, 1, drop_stale::Args { steps, band });
        let args = read::Args { coded, steps, kinds, tables, blocks, sizes, strings, lost, band };
        list.dispatch(&self.read, of.warp_groups(), args);
        list.dispatch(
            &self.expand,
            of.values().div_ceil(ROWS.tile()),
            expand::Args { coded, strings, blocks, band },
        );
        let args = synthesise::Args { steps, blocks, sizes, basis, samples, band };
        list.dispatch(&self.synthesise, of.values() / CELLS.tile(), args);
        let args = unpredict::Args { steps, blocks, samples, band };
        list.dispatch(&self.unpredict, cells.div_ceil(ROWS.workgroup as usize), args);
        let (destination, keeps) =
            (frame_params(format), (concealment == Concealment::Keep).into());
        let args = store_frame::Args { steps, samples, output: frame, band, destination, keeps };
        list.dispatch(&self.store_frame, writer_groups(format, ROWS), args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.working.bytes() + self.steps.bytes() + self.strings.bytes()
    }
}
