//! Motion estimation. `summarise.wesl`, `find_motion.wesl` and `vote.wesl` are its twins, and explain the method.

use fearless_simd::dispatch;
use rayon::prelude::*;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;

use crate::cpu::picture::Picture;
use crate::cpu::screen::mix;
use crate::geometry::Geometry;
use crate::motion::{GlobalMotion, Vector};

/// How many rows a page may scroll by, either way.
pub(crate) const SCROLL_REACH: i32 = 256;
/// The coarse search's centre stays so near, in its own samples, that every vector fits 12 bits.
pub(crate) const FARTHEST_CENTRE: i32 = 116;
pub(crate) const VOTE_BITS: u32 = 10;

/// A frame's luma in 8 bits, padded to whole tiles, in the forms that the search wants.
#[derive(Debug)]
pub(super) struct Summary {
    width: usize,
    height: usize,
    luma: Vec<u8>,
    /// The mean of each 4×4 square.
    small: Vec<u8>,
    /// Of each 16 samples of a row, column after column.
    hashes: Vec<u32>,
}

impl Summary {
    /// That of a frame of zeros.
    pub fn blank(geometry: &Geometry) -> Self {
        let [width, height] =
            [geometry.across, geometry.down].map(|tiles| tiles << geometry.tile_log);
        let len = width * height;
        Self {
            width,
            height,
            luma: vec![0; len],
            small: vec![0; len / 16],
            hashes: vec![0; len / 16],
        }
    }

    pub fn fill(&mut self, cpu: Cpu, geometry: &Geometry, picture: &Picture) {
        let (width, extra_bits) = (self.width, geometry.format.depth - 8);
        let parts = self.luma.par_chunks_mut(4 * width).zip(self.small.par_chunks_mut(width / 4));
        let fill = |rows: &mut Vec<i32>, (y, (luma, small)): (usize, (&mut [u8], &mut [u8]))| {
            dispatch!(cpu.level, _ => {
                picture.window(geometry.luma(), [0, 4 * y as i32], width, rows);
                luma.iter_mut().zip(&*rows).for_each(|(byte, row)| *byte = (row >> extra_bits) as u8);
                for (x, mean) in small.iter_mut().enumerate() {
                    let square = (0..4).flat_map(|y| &luma[y * width + 4 * x..][..4]);
                    *mean = ((square.map(|&byte| u32::from(byte)).sum::<u32>() + 8) / 16) as u8;
                }
            })
        };
        parts.enumerate().for_each_init(|| vec![0; 4 * width], fill);
        self.hashes.par_chunks_mut(self.height).enumerate().for_each(|(column, hashes)| {
            for (y, hash) in hashes.iter_mut().enumerate() {
                let words = self.luma[y * width + 16 * column..][..16].as_chunks().0;
                *hash = words.iter().copied().map(u32::from_le_bytes).fold(0, mix);
            }
        });
    }

    /// Rows of `N` of the small samples, of which the nearest repeats past an edge.
    #[inline(always)]
    fn small_window<const N: usize>(&self, [left, top]: [i32; 2]) -> [[u8; N]; N] {
        let [width, height] = [self.width, self.height].map(|side| side as i32 / 4);
        let at = |x: i32, y: i32| {
            self.small[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize]
        };
        std::array::from_fn(|y| std::array::from_fn(|x| at(left + x as i32, top + y as i32)))
    }

    /// The same of the luma, where `left` is a multiple of four, and the nearest four repeat.
    #[inline(always)]
    fn window<const N: usize>(&self, [left, top]: [i32; 2]) -> [[u8; N]; N] {
        let mut rows = [[0; N]; N];
        for (y, row) in (top..).zip(&mut rows) {
            let first = y.clamp(0, self.height as i32 - 1) as usize * self.width;
            for (x, four) in (left..).step_by(4).zip(row.chunks_exact_mut(4)) {
                let at = first + x.clamp(0, self.width as i32 - 4) as usize;
                four.copy_from_slice(&self.luma[at..][..4]);
            }
        }
        rows
    }
}

/// The sum of squared differences between a block and a part of a window.
#[inline(always)]
fn distance<const N: usize, const M: usize>(
    block: &[[u8; N]; N],
    window: &[[u8; M]; M],
    at: [usize; 2],
) -> u32 {
    let mut sums = [0; N];
    for (row, other) in block.iter().zip(&window[at[1]..]) {
        for ((sum, a), b) in sums.iter_mut().zip(row).zip(&other[at[0]..][..N]) {
            *sum += u32::from(u16::from(a.abs_diff(*b)).pow(2));
        }
    }
    sums.iter().sum()
}

/// Where a quadratic surface through 3×3 distances is least, in quarters from the middle one.
fn vertex(distances: [u32; 9]) -> [i32; 2] {
    let extra_bits = distances.into_iter().fold(1 << 11, u32::max).ilog2() - 11;
    let d = distances.map(|distance| (distance >> extra_bits) as i32);
    let (slopes, curves) =
        ([d[3] - d[5], d[1] - d[7]], [d[3] + d[5] - 2 * d[4], d[1] + d[7] - 2 * d[4]]);
    // Real distances level off towards the corners, so the twist is half as much again as those say.
    let twist = (3 * (d[0] + d[8] - d[2] - d[6])) >> 3;
    let determinant = curves[0] * curves[1] - twist * twist;
    if distances[4] == 0 || determinant <= 0 || curves[0] <= 0 {
        return [0; 2];
    }
    [0, 1].map(|axis| {
        let moment = curves[1 - axis] * slopes[axis] - twist * slopes[1 - axis];
        moment.signum() * 3.min((4 * moment.abs() + determinant) / (2 * determinant))
    })
}

struct Search<'a> {
    geometry: &'a Geometry,
    now: &'a Summary,
    before: &'a Summary,
    centre: [i32; 2],
}

impl Search<'_> {
    /// The fewest rows that make a tile exactly what the frame before had.
    fn scroll(&self, [left, top]: [i32; 2]) -> Option<i32> {
        let (side, height) = (1 << self.geometry.tile_log, self.now.height);
        let matches = |&rows: &i32| {
            let is_same = |column: usize| {
                let first = column * height + top as usize;
                let other = &self.before.hashes[first.wrapping_add_signed(rows as isize)..];
                self.now.hashes[first..][..side].iter().eq(&other[..side])
            };
            (0..=(height - side) as i32).contains(&(top + rows))
                && (left as usize / 16..).take(side / 16).all(is_same)
        };
        (0..2 * SCROLL_REACH)
            .map(|turn| if turn % 2 == 1 { (turn + 1) / 2 } else { -turn / 2 })
            .find(matches)
    }

    #[inline(always)]
    fn find<const SIDE: usize, const WINDOW: usize>(&self, tile: usize) -> Vector {
        let corner = self.geometry.corner(tile, 0);
        if let Some(rows) = self.scroll(corner) {
            return Vector([0, 4 * rows]);
        }
        let from = corner.map(|at| (at + SIDE as i32 / 2) / 4 - 4);
        let block = self.now.small_window::<8>(from);
        let window =
            self.before.small_window::<23>([0, 1].map(|at| from[at] + self.centre[at] - 8));
        let mut best = u32::MAX;
        for at in 0..256 {
            let [x, y] = [at % 16, at / 16];
            let cost =
                distance(&block, &window, [x, y]) + 4 * (x.abs_diff(8) + y.abs_diff(8)) as u32;
            best = best.min(cost << 8 | at as u32);
        }
        let first = [0, 1].map(|at| 4 * (self.centre[at] + (best >> (4 * at)) as i32 % 16 - 8) - 4);

        let block = self.now.window::<SIDE>(corner);
        let window = self.before.window::<WINDOW>([0, 1].map(|at| corner[at] + first[at]));
        let (mut distances, mut best) = ([0; 64], u32::MAX);
        for (at, own) in distances.iter_mut().enumerate() {
            let [x, y] = [at % 8, at / 8];
            *own = distance(&block, &window, [x, y]);
            if (1..7).contains(&x) && (1..7).contains(&y) {
                let cost = *own / 2 + 2 * (x.abs_diff(4) + y.abs_diff(4)) as u32;
                best = best.min(cost << 6 | at as u32);
            }
        }
        let at = best as usize % 64;
        let quarters =
            vertex(std::array::from_fn(|near| distances[at - 9 + near / 3 * 8 + near % 3]));
        Vector(
            [0, 1].map(|axis| 4 * (first[axis] + (at >> (3 * axis)) as i32 % 8) + quarters[axis]),
        )
    }
}

/// Each tile's vector. The search is centred on the `last` frame's global one.
pub(super) fn find_motion(
    cpu: Cpu,
    geometry: &Geometry,
    [before, now]: [&Summary; 2],
    last: Vector,
) -> Vec<Vector> {
    let centre = last.0.map(|part| ((part + 8) >> 4).clamp(-FARTHEST_CENTRE, FARTHEST_CENTRE));
    let search = Search { geometry, now, before, centre };
    let find = |tile| {
        checkpoint();
        match geometry.has_sizes() {
            false => dispatch!(cpu.level, _ => search.find::<16, 24>(tile)),
            true => dispatch!(cpu.level, _ => search.find::<32, 40>(tile)),
        }
    };
    (0..geometry.tiles()).into_par_iter().with_min_len(64).map(find).collect()
}

pub(super) fn vote(geometry: &Geometry, vectors: &[Vector]) -> GlobalMotion {
    let (mut votes, mut firsts) = ([0_u32; 1 << VOTE_BITS], [usize::MAX; 1 << VOTE_BITS]);
    let moving = || vectors.iter().enumerate().filter(|(_, vector)| **vector != Vector::default());
    for (tile, vector) in moving() {
        let bin = (mix(0, vector.to_bits()) >> (32 - VOTE_BITS)) as usize;
        (votes[bin], firsts[bin]) = (votes[bin] + 1, firsts[bin].min(tile));
    }
    let winner = (0..votes.len()).max_by_key(|&bin| votes[bin]).unwrap_or(0);
    let Some(&vector) = vectors.get(firsts[winner]) else { return GlobalMotion::default() };
    let (mut first, mut last) = ([usize::MAX; 2], [0; 2]);
    for (tile, _) in moving().filter(|(_, own)| **own == vector) {
        for (axis, place) in
            [tile % geometry.across, tile / geometry.across].into_iter().enumerate()
        {
            (first[axis], last[axis]) = (first[axis].min(place), last[axis].max(place));
        }
    }
    GlobalMotion { vector, first, last }
}
