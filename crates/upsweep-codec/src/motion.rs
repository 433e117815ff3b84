//! Motion vectors, and what they refer to in the frame before. `motion.wesl` is its twin.

use crate::geometry::Geometry;

/// The interpolation filter at each eighth of a sample, in 64ths. It is a Lanczos window of three lobes.
pub(crate) const TAPS: [[i32; 6]; 8] = [
    [0, 0, 64, 0, 0, 0],
    [1, -5, 62, 8, -2, 0],
    [2, -9, 57, 17, -4, 1],
    [2, -9, 49, 28, -7, 1],
    [2, -9, 39, 39, -9, 2],
    [1, -7, 28, 49, -9, 2],
    [1, -4, 17, 57, -9, 2],
    [0, -2, 8, 62, -5, 1],
];

/// The age of a tile that depends on something lost.
pub(crate) const IN_DOUBT: u32 = u32::MAX;

/// From a tile to its prediction in the frame before, in quarters of a pixel. Each part has 12 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Vector(pub [i32; 2]);

impl Vector {
    pub fn wrapped(parts: [i32; 2]) -> Self {
        Self(parts.map(|part| part << 20 >> 20))
    }

    pub fn to_bits(self) -> u32 {
        self.0[0] as u32 & 0xfff | (self.0[1] as u32 & 0xfff) << 12
    }

    /// How far a prediction's first and last pixels are moved along an axis, with the filter's taps.
    pub fn reach(self, geometry: &Geometry, axis: usize) -> [i32; 2] {
        let [luma, chroma] = [0, geometry.format.layout.subsampling(1)[axis]].map(|halved| {
            let (whole, has_taps) =
                (self.0[axis] >> (2 + halved), self.0[axis] % (4 << halved) != 0);
            [-2, 3].map(|taps| (whole + taps * i32::from(has_taps)) << halved)
        });
        [luma[0].min(chroma[0]), luma[1].max(chroma[1])]
    }

    /// The highest of `values` among the tiles that the prediction of `tile` reads.
    pub fn highest_read(self, geometry: &Geometry, tile: usize, values: &[u32]) -> u32 {
        let [columns, rows] = [0, 1].map(|axis| {
            let (start, [first, last]) =
                (geometry.corner(tile, 0)[axis], self.reach(geometry, axis));
            let tiles = [geometry.across, geometry.down][axis] as i32;
            let [first, last] = [first, last + (1 << geometry.tile_log) - 1]
                .map(|moved| ((start + moved) >> geometry.tile_log).clamp(0, tiles - 1) as usize);
            first..=last
        });
        let read = rows.flat_map(|row| &values[row * geometry.across..][columns.clone()]);
        read.copied().max().unwrap_or(0)
    }
}

/// The vector that most of a frame's moving tiles have, and the rectangle of tiles where it is the default.
///
/// A page that scrolls within a window is then predicted whole, with nothing sent for its packets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct GlobalMotion {
    pub vector: Vector,
    /// The column and row of the rectangle's first tile, and of its last.
    pub first: [usize; 2],
    pub last: [usize; 2],
}

impl GlobalMotion {
    /// Each axis has a word: 12 bits of the vector, and then 10 each of the first and the last tile.
    pub fn to_words(self) -> [u32; 2] {
        [0, 1].map(|axis| {
            self.vector.0[axis] as u32 & 0xfff
                | (self.first[axis] << 12 | self.last[axis] << 22) as u32
        })
    }

    pub fn from_words(words: [u32; 2]) -> Self {
        Self {
            vector: Vector::wrapped(words.map(|word| word as i32)),
            first: words.map(|word| word as usize >> 12 & 0x3ff),
            last: words.map(|word| word as usize >> 22),
        }
    }

    pub fn default_of(&self, geometry: &Geometry, tile: usize) -> Vector {
        let place = [tile % geometry.across, tile / geometry.across];
        let is_inside = |axis: usize| (self.first[axis]..=self.last[axis]).contains(&place[axis]);
        if is_inside(0) && is_inside(1) { self.vector } else { Vector::default() }
    }
}
