//! What the codec's kernels share: their constants, their parameters and their tables.

use upsweep::Result;
use upsweep::compress::ans::LANES;
use upsweep_gpu::plan::{Player, Program, Scratch, Shape};
use upsweep_gpu::same_constants;

use crate::basis::basis;
use crate::extension::{EXACT_MARKER, INTER_WORDS, MARKER};
use crate::geometry::{BLOCK_LEN, Geometry, STRIP_ROWS};
use crate::index::BITMAP_START;
use crate::model::{
    ADAPTATION_TABLE, END_GROUPS, END_TABLES, FIRST_TOKEN_TABLES, IDLE_TABLE, Kind, SIZE_TABLES,
    SYMBOLS, weights,
};
use crate::modes::HASH_FACTOR;
use crate::packet::{CLASSES_START, INDEX_BITS};
use crate::quantiser::{WORKING_DEPTH, matrices};
use crate::rate::{EMPTY, FINEST, LOSSLESS};
use crate::screen_tables as screen;
use crate::shaders::coding::{colour, contexts, geometry, hash, modes};
use crate::shaders::screen::{model, probabilities};
use crate::{Stream, Tune};

/// Four values for each thread make the largest cell.
pub(super) const CELLS: Shape = Shape::new(256, 4);
/// A thread for each row of a block.
pub(super) const ROWS: Shape = Shape::new(256, 8);
/// A warp for each of two packets, which fill a subgroup of 64.
pub(super) const WARPS: Shape = Shape::new(2 * LANES as u32, 4);
/// Two threads for each tile of a packet. Screen tiles take many registers, and with more threads a 4K frame's packets
/// could not all run at once.
pub(super) const PACKETS: Shape = Shape::new(2 * LANES as u32, 1);

same_constants!(hash: HASH_FACTOR = HASH_FACTOR);
same_constants!(modes: MARKER = MARKER, EXACT_MARKER = EXACT_MARKER, INTER_WORDS = INTER_WORDS);
same_constants!(probabilities: PROBABILITY_WORDS = screen::PROBABILITIES.len().div_ceil(4));
same_constants!(model:
    GROUP_CONTEXTS = screen::GROUP_CONTEXTS,
    COLUMN_CONTEXTS = screen::COLUMN_CONTEXTS,
    ZERO_CONTEXTS = screen::ZERO_CONTEXTS,
    SAME_CONTEXTS = screen::SAME_CONTEXTS,
    NEGATIVE_CONTEXTS = screen::NEGATIVE_CONTEXTS,
    SPLIT_CONTEXTS = screen::SPLIT_CONTEXTS,
    FAINT_CONTEXTS = screen::FAINT_CONTEXTS,
    EVEN_CONTEXT = screen::EVEN_CONTEXT,
    FAINT_SPAN = screen::FAINT_SPAN,
);
same_constants!(geometry:
    STRIP_ROWS = STRIP_ROWS,
    CLASSES_START = CLASSES_START,
    INDEX_BITS = INDEX_BITS,
    BITMAP_START = BITMAP_START,
    WORKING_DEPTH = WORKING_DEPTH,
    LOSSLESS = LOSSLESS,
    FINEST = FINEST,
    EMPTY = EMPTY,
);
same_constants!(contexts:
    SYMBOLS = SYMBOLS,
    KIND_FIRST = Kind::First,
    KIND_FIRST_OF_CHROMA = Kind::FirstOfChroma,
    KIND_LATER_CELL = Kind::LaterCell,
    KIND_NEIGHBOUR = Kind::Neighbour,
    KIND_SIBLING = Kind::Sibling,
    KIND_FIRST_OF_LOSSLESS = Kind::FirstOfLossless,
    KIND_LOSSLESS = Kind::Lossless,
);

/// A frame, or a band of its strips that is coded like one.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    pub(crate) geometry: Geometry,
    pub first_packet: usize,
    pub stream: Stream,
}

impl Band {
    pub fn whole(stream: &Stream) -> Self {
        Self { geometry: stream.geometry(), first_packet: 0, stream: *stream }
    }

    /// The working values of a plane, padded to whole workgroups.
    fn plane_len(&self, plane: usize) -> usize {
        let Geometry { format, tile_log, across, down, .. } = self.geometry;
        let halved: u32 = format.layout.subsampling(plane).iter().sum();
        ((across * down) << (2 * tile_log - halved)).next_multiple_of(CELLS.tile())
    }

    pub fn values(&self) -> usize {
        (0..self.geometry.format.layout.components()).map(|plane| self.plane_len(plane)).sum()
    }

    /// The workgroups of [`WARPS`] that give each packet a warp.
    pub fn warp_groups(&self) -> usize {
        (self.geometry.packets() * LANES).div_ceil(WARPS.workgroup as usize)
    }

    /// The workgroups of [`ROWS`] that give each tile a thread.
    pub fn tile_groups(&self) -> usize {
        self.geometry.tiles().div_ceil(ROWS.workgroup as usize)
    }

    pub fn params(&self) -> geometry::Band {
        let (geometry, format) = (self.geometry, self.geometry.format);
        let [across, down] = format.layout.subsampling(1);
        geometry::Band {
            depth: format.depth,
            components: format.layout.components() as u32,
            halved: across | down << 1,
            tile_blocks: (geometry.tile_len() / BLOCK_LEN) as u32,
            across: geometry.across as u32,
            tiles: (geometry.across * geometry.down) as u32,
            per_packet: geometry.per_packet as u32,
            strip_packets: geometry.packets_per_strip() as u32,
            packets: geometry.packets() as u32,
            first_packet: self.first_packet as u32,
            luma_len: self.plane_len(0) as u32,
            chroma_len: self.plane_len(1) as u32,
            values: self.values() as u32,
            chroma_scale: self.stream.chroma_scale(),
            is_visual: (self.stream.tune() == Tune::Visual).into(),
            refresh: if geometry.has_extensions { self.stream.refresh() } else { 0 },
        }
    }

    /// Starts any of the codec's kernels. Only the preset is compiled in, so streams of all sizes share them.
    pub fn program<'a>(&self, gpu: &'a dyn Player, shape: Shape) -> Program<'a> {
        // SAFETY: each loop in the codec's kernels counts to a bound that comes from the stream's checked geometry, or
        // from what the encoder wrote itself. The kernels that read packets are made `fully_checked`.
        unsafe { Program::trusted(gpu, shape) }
            .with(geometry::Constants { tile_log: self.geometry.tile_log })
    }

    /// Starts a kernel that goes between components and working values.
    pub fn converter<'a>(&self, gpu: &'a dyn Player, shape: Shape) -> Program<'a> {
        self.program(gpu, shape)
            .with(colour::Constants { is_rgb: self.geometry.format.layout.is_rgb() })
    }

    /// Starts a kernel that works on symbols.
    pub fn entropy_coder<'a>(&self, gpu: &'a dyn Player, shape: Shape) -> Program<'a> {
        self.program(gpu, shape).rolled_for_fxc().with(contexts::Constants {
            first_token_tables: FIRST_TOKEN_TABLES as u32,
            idle_table: IDLE_TABLE as u32,
            end_tables: END_TABLES as u32,
            size_tables: SIZE_TABLES as u32,
            adaptation_table: ADAPTATION_TABLE as u32,
        })
    }
}

/// The scratch that both directions have.
#[derive(Debug)]
pub(super) struct Working {
    pub samples: Scratch,
    pub blocks: Scratch,
    pub sizes: Scratch,
    /// Each size's basis by frequency, and then each by sample.
    pub basis: Scratch,
    pub matrices: Scratch,
    /// For each kind, three sets of weights and its group of end tables, padded to vectors.
    pub kinds: Scratch,
    /// Those of screen tiles, a byte each.
    pub probabilities: Scratch,
    pub crc_constants: Scratch,
}

impl Working {
    pub fn new(gpu: &dyn Player, band: &Band) -> Result<Self> {
        let bases = [false, true]
            .into_iter()
            .flat_map(|transposed| [4, 8, 16, 32].map(|len| (transposed, len)));
        let cosines = bases.flat_map(|(transposed, len)| {
            let weight = move |row, column| {
                if transposed { basis(len, column, row) } else { basis(len, row, column) }
            };
            (0..len * len).map(move |at| weight(at / len, at % len) as u32)
        });
        let weights = weights(band.stream.tune());
        let kinds = weights.iter().zip(&END_GROUPS).flat_map(|(sets, group)| {
            let parts = sets.iter().map(|set| &set[..]).chain([&group[..]]);
            parts.flat_map(|part| part.iter().map(|&number| number as u32).chain([0]))
        });
        let probabilities =
            screen::PROBABILITIES.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        Ok(Self {
            probabilities: Scratch::with_words(
                gpu,
                "probabilities",
                &probabilities.collect::<Vec<_>>(),
            )?,
            samples: Scratch::new(gpu, "the frame's samples", band.values() / 2)?,
            blocks: Scratch::new(gpu, "the frame's blocks", band.values() / 2)?,
            sizes: Scratch::new(gpu, "transform sizes", band.values() / BLOCK_LEN)?,
            basis: Scratch::with_words(gpu, "basis", &cosines.collect::<Vec<_>>())?,
            matrices: Scratch::with_words(gpu, "matrices", matrices(&band.stream).as_flattened())?,
            kinds: Scratch::with_words(gpu, "kinds of block", &kinds.collect::<Vec<_>>())?,
            crc_constants: upsweep::compress::crc::crc_constants(gpu)?,
        })
    }

    pub fn bytes(&self) -> u64 {
        let Self { samples, blocks, sizes, basis, matrices, kinds, probabilities, crc_constants } =
            self;
        [samples, blocks, sizes, basis, matrices, kinds, probabilities, crc_constants]
            .map(Scratch::bytes)
            .iter()
            .sum()
    }
}
