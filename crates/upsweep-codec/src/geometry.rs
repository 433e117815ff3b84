//! How a frame is cut up. `geometry.wesl` is its twin.
//!
//! A *tile* is a square of pixels with one rANS state. Each of its planes is one or two square
//! *cells*, and those are made of 8×8 *blocks* in Z order. A *packet* is a run of tiles in reading order,
//! within a *strip* of eight rows of tiles.

use std::ops::Range;

use upsweep::compress::ans::LANES;
use upsweep_image::Format;

use crate::extension::{INTER_WORDS, MOST_OTHER_WORDS};
use crate::index::BITMAP_START;
use crate::{Area, packet};

pub(crate) const STRIP_ROWS: usize = 8;
pub(crate) const BLOCK_LEN: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub format: Format,
    /// log2 of a tile's side: 4 with 8×8 transforms alone, or 5 with a choice.
    pub tile_log: u32,
    pub per_packet: usize,
    pub across: usize,
    pub down: usize,
    /// Whether packets may have an [extension](crate::extension), as they may from version 2.
    pub has_extensions: bool,
    /// Whether tiles may be predicted from the frame before. Every packet then has an extension.
    pub is_inter: bool,
}

/// One square of one plane of a tile.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub plane: usize,
    /// 1 for the lower of two.
    pub index: usize,
    pub side_log: u32,
    pub is_chroma: bool,
    pub is_alpha: bool,
    /// Where it starts among its tile's samples.
    pub start: usize,
}

impl Cell {
    pub fn samples(&self) -> Range<usize> {
        self.start..self.start + (1 << (2 * self.side_log))
    }

    pub fn blocks(&self) -> usize {
        self.samples().len() / BLOCK_LEN
    }
}

/// The column and row of a block of a cell.
#[inline(always)]
pub(crate) fn block_place(block: usize) -> [usize; 2] {
    [block & 1 | block >> 1 & 2, block >> 1 & 1 | block >> 2 & 2]
}

/// Where a place of a cell is among its blocks.
#[inline(always)]
pub(crate) fn in_blocks(x: usize, y: usize) -> usize {
    let block = x >> 3 & 1 | y >> 2 & 2 | x >> 2 & 4 | y >> 1 & 8;
    block * BLOCK_LEN + y % 8 * 8 + x % 8
}

impl Geometry {
    pub fn new(format: Format, tile_log: u32, per_packet: usize) -> Self {
        let [across, down] =
            [format.width, format.height].map(|side| side.div_ceil(1 << tile_log) as usize);
        Self { format, tile_log, per_packet, across, down, has_extensions: false, is_inter: false }
    }

    /// The same for frames of another size.
    pub fn resized(&self, format: Format) -> Self {
        let Self { across, down, .. } = Self::new(format, self.tile_log, self.per_packet);
        Self { format, across, down, ..*self }
    }

    /// The same for frames that are padded to whole tiles.
    pub fn padded(&self) -> Self {
        let mut format = self.format;
        [format.width, format.height] =
            [self.across, self.down].map(|tiles| (tiles as u32) << self.tile_log);
        self.resized(format)
    }

    pub fn tiles(&self) -> usize {
        self.across * self.down
    }

    /// The width and height of a tile's part of a plane.
    #[inline(always)]
    pub fn tile_size(&self, plane: usize) -> [usize; 2] {
        self.format.layout.subsampling(plane).map(|halved| 1 << (self.tile_log - halved))
    }

    /// Where that part starts.
    #[inline(always)]
    pub fn corner(&self, tile: usize, plane: usize) -> [i32; 2] {
        let [width, height] = self.tile_size(plane);
        [(tile % self.across * width) as i32, (tile / self.across * height) as i32]
    }

    /// The component that motion is found in, which in RGB is green.
    pub fn luma(&self) -> usize {
        self.format.layout.is_rgb().into()
    }

    pub fn has_sizes(&self) -> bool {
        self.tile_log > 4
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let (layout, tile_log, mut end) = (self.format.layout, self.tile_log, 0);
        let planes = (0..layout.components()).flat_map(move |plane| {
            let [across, down] = layout.subsampling(plane);
            (0..1 << (across - down)).map(move |index| (plane, index, tile_log - across))
        });
        planes.map(move |(plane, index, side_log)| {
            let is_alpha = layout.has_alpha() && plane == layout.components() - 1;
            let cell = Cell {
                plane,
                index,
                side_log,
                is_chroma: plane > 0 && !is_alpha,
                is_alpha,
                start: end,
            };
            end = cell.samples().end;
            cell
        })
    }

    pub fn tile_len(&self) -> usize {
        self.cells().map(|cell| cell.samples().len()).sum()
    }

    /// The samples of all tiles.
    pub fn values(&self) -> usize {
        self.across * self.down * self.tile_len()
    }

    pub fn strips(&self) -> usize {
        self.down.div_ceil(STRIP_ROWS)
    }

    /// Of a whole strip.
    pub fn packets_per_strip(&self) -> usize {
        (STRIP_ROWS * self.across).div_ceil(self.per_packet)
    }

    pub fn packets(&self) -> usize {
        let rest = self.down % STRIP_ROWS * self.across;
        self.down / STRIP_ROWS * self.packets_per_strip() + rest.div_ceil(self.per_packet)
    }

    pub fn packets_of_strip(&self, strip: usize) -> Range<usize> {
        strip * self.packets_per_strip()..self.packets().min((strip + 1) * self.packets_per_strip())
    }

    pub fn tiles_of(&self, packet: usize) -> Range<usize> {
        let (per_strip, packets) = (STRIP_ROWS * self.across, self.packets_per_strip());
        let (strip, within) = (packet / packets, packet % packets);
        let start = strip * per_strip + within * self.per_packet;
        start..(start + self.per_packet).min((strip + 1) * per_strip).min(self.across * self.down)
    }

    pub fn packet_of(&self, tile: usize) -> usize {
        let per_strip = STRIP_ROWS * self.across;
        tile / per_strip * self.packets_per_strip() + tile % per_strip / self.per_packet
    }

    /// A rectangle for each row that a run of tiles has a part of.
    pub fn areas_of(&self, tiles: Range<usize>) -> impl Iterator<Item = Area> + use<> {
        let Self { format, tile_log, across, .. } = *self;
        (tiles.start / across..tiles.end.div_ceil(across)).map(move |row| {
            let [x, right] = [tiles.start, tiles.end].map(|tile| {
                ((tile.saturating_sub(row * across) as u32) << tile_log).min(format.width)
            });
            let y = (row as u32) << tile_log;
            Area { x, y, width: right - x, height: (format.height - y).min(1 << tile_log) }
        })
    }

    /// A symbol takes under 13 bits of rANS, and there are 66 to a block.
    pub fn most_rans_halves(&self) -> usize {
        self.per_packet * (self.tile_len() / BLOCK_LEN * 66 * 13).div_ceil(16)
    }

    /// A token has at most 16 raw bits.
    pub fn most_raw_halves(&self) -> usize {
        self.per_packet * self.tile_len()
    }

    /// An encoder makes no screen tile of more bytes. It is less than the tile's transform could take.
    pub fn most_screen_bytes(&self) -> usize {
        self.tile_len() * 7 / 4
    }

    pub fn most_packet_words(&self) -> usize {
        let head = packet::states_start(LANES) + 2 * self.per_packet;
        let of_extension = if self.has_extensions { MOST_OTHER_WORDS } else { 0 };
        (head + self.most_raw_halves() + self.most_rans_halves()).div_ceil(2) + 1 + of_extension
    }

    /// The words of an index before its entries.
    pub fn head_words(&self) -> usize {
        if self.is_inter { BITMAP_START + self.packets().div_ceil(32) + 1 } else { 0 }
    }

    /// The fewest that an index has in all.
    pub fn index_words(&self) -> usize {
        if self.is_inter { self.head_words() } else { self.packets() }
    }

    /// Of a packet whose tiles are all left out: its head, its checksum and its entry of the index. An inter stream
    /// skips all such but the first.
    pub fn least_words(&self, packet: usize) -> usize {
        match (self.is_inter, packet) {
            (false, _) => packet::states_start(self.tiles_of(packet).len()).div_ceil(2) + 2,
            (true, 0) => INTER_WORDS + 6,
            (true, _) => 0,
        }
    }

    pub fn least_len(&self) -> usize {
        4 * (0..self.packets())
            .map(|packet| self.least_words(packet))
            .fold(self.head_words(), |a, b| a + b)
    }

    pub fn most_len(&self) -> usize {
        self.packets()
            .saturating_mul(4 * (self.most_packet_words() + 1))
            .saturating_add(4 * self.head_words())
    }
}
