//! The kernels that decode a frame, and their order.

use upsweep::Result;
use upsweep::compress::crc::CRC_SHAPE;
use upsweep::planning::cut;
use upsweep_gpu::plan::{Player, Scratch, Span, Steps, check_disjoint};
use upsweep_gpu::same_constants;
use upsweep_image::gpu::{Storage, frame_params, writer_groups};

use super::programs::{Band, CELLS, ROWS, WARPS, Working};
use crate::model::{IDLE_TABLE, RAW_BITS, TABLES, ranges};
use crate::rate::DEEPEST_LOSSY;
use crate::shaders::decode::{
    drop_stale, expand, raw_bits, read, store_frame, synthesise, synthesise_blocks, unpredict,
    verify,
};
use crate::{Concealment, Stream, Tune};

same_constants!(verify: DEEPEST_LOSSY = DEEPEST_LOSSY);

#[derive(Debug)]
pub struct Decoding {
    verify: verify::Kernel,
    drop_stale: drop_stale::Kernel,
    read: read::Kernel,
    synthesis: Synthesis,
    unpredict: unpredict::Kernel,
    store_frame: store_frame::Kernel,
    working: Working,
    tables: Scratch,
    steps: Scratch,
    strings: Scratch,
}

/// The kernels that make samples of tokens.
#[derive(Debug)]
enum Synthesis {
    Fast(synthesise_blocks::Kernel),
    Best(expand::Kernel, synthesise::Kernel),
}

/// The tables as `read.wesl` searches them. Lanes that want the same quarter of different tables use different banks.
fn table_entries(tune: Tune) -> Vec<u32> {
    let mut vectors = vec![[0; 4]; 5 * TABLES];
    for table in 0..TABLES {
        let ranges = ranges(tune, table);
        // The last symbols may have no slots. The one before them stands in, so that they are never found.
        let last = ranges.iter().rposition(|&(_, frequency)| frequency > 0).unwrap_or(0);
        let top = |symbol: usize| ranges[symbol].0.wrapping_neg() << read::SLOT_SHIFT;
        let entry = |symbol: usize| {
            let bits = if table < IDLE_TABLE { u32::from(RAW_BITS[symbol].min(15)) } else { 0 };
            let frequency = ranges[symbol].1 - 1;
            top(symbol)
                | frequency << read::FREQUENCY_SHIFT
                | bits << read::BITS_SHIFT
                | symbol as u32
        };
        for quarter in 0..4 {
            let (index, found) = (|quarter| (1 + quarter) * TABLES + table, quarter.min(last / 4));
            vectors[table][quarter] = top(4 * found) | index(found) as u32;
            vectors[index(quarter)] = [0, 1, 2, 3].map(|at| entry(last.min(4 * quarter + at)));
        }
    }
    vectors.into_flattened()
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
            read: band.entropy_coder(gpu, WARPS).fully_checked().compile()?,
            synthesis: match (band.geometry.has_sizes(), rows.clone().fully_checked()) {
                (false, checked) => Synthesis::Fast(checked.compile()?),
                (true, checked) => {
                    Synthesis::Best(checked.compile()?, band.program(gpu, CELLS).compile()?)
                }
            },
            unpredict: rows.compile()?,
            store_frame: rows
                .with(Storage::of(&format).writer())
                .with(store_frame::Constants { is_rgb })
                .compile()?,
            working,
            tables: Scratch::with_words(gpu, "tables", &table_entries(band.stream.tune()))?,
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
        let [samples, blocks, sizes, basis, kinds, matrices] = [
            &working.samples,
            &working.blocks,
            &working.sizes,
            &working.basis,
            &working.kinds,
            &working.matrices,
        ]
        .map(Scratch::span);
        let [tables, steps, strings] =
            [&self.tables, &self.steps, &self.strings].map(Scratch::span);
        let cells = 2 * format.layout.components() * geometry.across * geometry.down;

        let args = verify::Args {
            coded,
            crc_constants: working.crc_constants.span(),
            steps,
            band,
            coded_words: coded.len() as u32,
            most_words: geometry.most_packet_words() as u32,
            stream_crc: of.stream.crc(),
        };
        list.dispatch(&self.verify, geometry.packets(), args);
        list.dispatch(&self.drop_stale, 1, drop_stale::Args { steps, band });
        let args = read::Args { coded, steps, kinds, tables, blocks, sizes, strings, lost, band };
        list.dispatch(&self.read, of.warp_groups(), args);
        let rows = of.values().div_ceil(ROWS.tile());
        match &self.synthesis {
            Synthesis::Fast(kernel) => {
                use synthesise_blocks::Args;
                let args = Args { coded, strings, steps, sizes, matrices, blocks, samples, band };
                list.dispatch(kernel, rows, args);
            }
            Synthesis::Best(expand, synthesise) => {
                list.dispatch(expand, rows, expand::Args { coded, strings, blocks, band });
                let args =
                    synthesise::Args { steps, blocks, sizes, basis, matrices, samples, band };
                list.dispatch(synthesise, of.values() / CELLS.tile(), args);
            }
        }
        let args = unpredict::Args { steps, blocks, samples, band };
        list.dispatch(&self.unpredict, cells.div_ceil(ROWS.workgroup as usize), args);
        let (destination, keeps) =
            (frame_params(format), (concealment == Concealment::Keep).into());
        let args = store_frame::Args { steps, samples, output: frame, band, destination, keeps };
        list.dispatch(&self.store_frame, writer_groups(format, ROWS), args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.working.bytes() + self.tables.bytes() + self.steps.bytes() + self.strings.bytes()
    }
}
