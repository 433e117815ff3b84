//! The kernels that decode a frame, and their order.

use upsweep::Result;
use upsweep::compress::crc::CRC_SHAPE;
use upsweep::planning::cut;
use upsweep_gpu::plan::{Player, Scratch, Span, Steps, check_disjoint};
use upsweep_gpu::same_constants;
use upsweep_image::gpu::{Storage, frame_params, writer_groups};

use super::programs::{Band, CELLS, PACKETS, ROWS, WARPS, Working};
use crate::losses::REMEMBERED_FRAMES;
use crate::model::{IDLE_TABLE, RAW_BITS, TABLES, ranges};
use crate::rate::DEEPEST_LOSSY;
use crate::shaders::decode::{
    drop_stale, expand, raw_bits, read, sections, store_frame, synthesise, synthesise_blocks,
    unpredict, verify,
};
use crate::shaders::inter::{open_frame, reconstruct, store_reference, track_ages};
use crate::shaders::screen::read_screen;
use crate::{Concealment, Stream, Tune};

same_constants!(verify: DEEPEST_LOSSY = DEEPEST_LOSSY);
same_constants!(sections: REMEMBERED_FRAMES = REMEMBERED_FRAMES);

#[derive(Debug)]
pub struct Decoding {
    verify: verify::Kernel,
    read: read::Kernel,
    synthesis: Synthesis,
    unpredict: unpredict::Kernel,
    /// Version 1 has no screen tiles.
    read_screen: Option<read_screen::Kernel>,
    frames: Frames,
    working: Working,
    tables: Scratch,
    steps: Scratch,
    strings: Scratch,
    modes: Scratch,
    /// An intra stream has none.
    references: Scratch,
}

/// The kernels that work on whole frames, before and after their packets.
#[derive(Debug)]
enum Frames {
    Intra(drop_stale::Kernel, store_frame::Kernel),
    Inter(open_frame::Kernel, reconstruct::Kernel, track_ages::Kernel, store_reference::Kernel),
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
        let (rows, geometry) = (band.program(gpu, ROWS), &band.geometry);
        let writer = band.converter(gpu, ROWS).with(Storage::of(&format).writer());
        let screen = band.converter(gpu, PACKETS).fully_checked();
        let tile_sections =
            sections::MODES as usize + if geometry.is_inter { REMEMBERED_FRAMES } else { 1 };
        // Those that see the coded words keep all checks. The loops of the others depend on no data.
        Ok(Self {
            verify: band.program(gpu, CRC_SHAPE).fully_checked().compile()?,
            read: band.entropy_coder(gpu, WARPS).fully_checked().compile()?,
            synthesis: match (band.geometry.has_sizes(), rows.clone().fully_checked()) {
                (false, checked) => Synthesis::Fast(checked.compile()?),
                (true, checked) => {
                    Synthesis::Best(checked.compile()?, band.program(gpu, CELLS).compile()?)
                }
            },
            unpredict: rows.compile()?,
            read_screen: geometry.has_extensions.then(|| screen.compile()).transpose()?,
            frames: match geometry.is_inter {
                false => Frames::Intra(rows.compile()?, writer.compile()?),
                true => Frames::Inter(
                    band.program(gpu, CRC_SHAPE).fully_checked().compile()?,
                    band.converter(gpu, ROWS).compile()?,
                    rows.compile()?,
                    writer.compile()?,
                ),
            },
            working,
            tables: Scratch::with_words(gpu, "tables", &table_entries(band.stream.tune()))?,
            strings: Scratch::new(
                gpu,
                "the packets' raw bits",
                band.geometry.packets() * raw_bits::STRING_WORDS as usize,
            )?,
            steps: Scratch::new(
                gpu,
                "the packets' steps",
                sections::PACKET_SECTIONS as usize * geometry.packets(),
            )?,
            modes: Scratch::new(
                gpu,
                "the tiles' modes",
                sections::FRAME_WORDS as usize + tile_sections * geometry.tiles(),
            )?,
            references: Scratch::new(
                gpu,
                "the reference frames",
                if geometry.is_inter { band.values() } else { 1 },
            )?,
        })
    }

    pub fn add<'a>(&'a self, list: &mut Steps<'a>, of: &Band, arguments: Arguments<'a>) {
        let Arguments { coded, concealment, frame: output, lost } = arguments;
        let (band, destination) = (of.params(), frame_params(&of.geometry.format));
        let groups = writer_groups(&of.geometry.format, ROWS);
        self.add_reference(list, of, coded, lost);
        match &self.frames {
            Frames::Intra(_, kernel) => {
                let (steps, samples) = (self.steps.span(), self.working.samples.span());
                let keeps = (concealment == Concealment::Keep).into();
                list.dispatch(
                    kernel,
                    groups,
                    store_frame::Args { steps, samples, output, band, destination, keeps },
                );
            }
            Frames::Inter(.., kernel) => {
                let (modes, references) = (self.modes(), self.references());
                list.dispatch(
                    kernel,
                    groups,
                    store_reference::Args { modes, references, output, band, destination },
                );
            }
        }
    }

    /// All but the last step. It leaves an inter stream's next reference, or an intra stream's working samples.
    pub(super) fn add_reference<'a>(
        &'a self,
        list: &mut Steps<'a>,
        of: &Band,
        coded: Span<'a>,
        lost: Span<'a>,
    ) {
        let (band, steps, modes) = (of.params(), self.steps.span(), self.modes());
        let (coded_words, stream_crc) = (coded.len() as u32, of.stream.crc());
        let crc_constants = self.working.crc_constants.span();
        if let Frames::Inter(kernel, ..) = &self.frames {
            list.dispatch(
                kernel,
                1,
                open_frame::Args {
                    coded,
                    crc_constants,
                    steps,
                    modes,
                    band,
                    coded_words,
                    stream_crc,
                },
            );
        }
        let most_words = of.geometry.most_packet_words() as u32;
        let args = verify::Args {
            coded,
            crc_constants,
            steps,
            modes,
            band,
            coded_words,
            most_words,
            stream_crc,
        };
        list.dispatch(&self.verify, of.geometry.packets(), args);
        if let Frames::Intra(kernel, _) = &self.frames {
            list.dispatch(kernel, 1, drop_stale::Args { steps, band });
        }
        self.add_packets(list, of, coded, lost);
        if let Frames::Inter(_, reconstruct, track_ages, _) = &self.frames {
            let (working, references) = (self.working.samples.span(), self.references());
            let groups = of.values().div_ceil(16 * ROWS.workgroup as usize);
            list.dispatch(
                reconstruct,
                groups,
                reconstruct::Args { steps, modes, working, references, band },
            );
            list.dispatch(
                track_ages,
                of.tile_groups(),
                track_ages::Args { steps, modes, lost, band },
            );
        }
    }

    /// From packets that have been verified to working samples.
    fn add_packets<'a>(&'a self, list: &mut Steps<'a>, of: &Band, coded: Span<'a>, lost: Span<'a>) {
        let (geometry, working, band) = (&of.geometry, &self.working, of.params());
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
        let cells = 2 * geometry.format.layout.components() * geometry.tiles();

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
        if let Some(kernel) = &self.read_screen {
            let (modes, probabilities) = (self.modes(), working.probabilities.span());
            let args = read_screen::Args {
                coded,
                steps,
                modes,
                probabilities,
                blocks,
                samples,
                band,
                column_len: 8,
            };
            list.dispatch(kernel, geometry.packets(), args);
        }
    }

    pub(super) fn modes(&self) -> Span<'_> {
        self.modes.span()
    }

    pub(super) fn references(&self) -> Span<'_> {
        self.references.span()
    }

    /// For each tile of an inter stream's last frame, whether it is in doubt.
    #[cfg(feature = "gpu")]
    pub(super) async fn in_doubt(&self, gpu: &upsweep::Gpu, tiles: usize) -> Result<Vec<bool>> {
        let first = sections::FRAME_WORDS as usize + sections::AGES as usize * tiles;
        let words = upsweep::Slice::new(self.modes.buffer()).range(..first + 2 * tiles);
        let words = gpu.download_async::<u32>(words).await?;
        let ages =
            &words[first + words[sections::FRAME_COUNT as usize] as usize % 2 * tiles..][..tiles];
        Ok(ages.iter().map(|&inverted| !inverted == sections::IN_DOUBT).collect())
    }

    pub fn scratch_bytes(&self) -> u64 {
        let Self { tables, steps, strings, modes, references, .. } = self;
        self.working.bytes()
            + [tables, steps, strings, modes, references].map(Scratch::bytes).iter().sum::<u64>()
    }
}
