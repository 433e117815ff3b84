//! Counts the magnitudes of a frame's 8×8 transforms. `survey.wesl` is its twin.

use fearless_simd::prelude::*;
use upsweep::compress::ans::LANES;

use super::Tiles;
use super::lanes::{Lanes, joined, vectors};
use super::levels::Divisors;
use super::uniform::{transform_columns, transform_row};
use crate::geometry::{BLOCK_LEN, Cell};
use crate::quantiser::Quantiser;
use crate::survey::{BINS, Histograms, sum};

/// Neighbouring tiles often count in one bin, and would wait for each other's stores, so they take turns among copies.
const COPIES: usize = 4;

pub(super) struct Counters {
    /// Any byte is a bin here.
    ac: Box<[[u32; 256]; COPIES]>,
    differences: [u32; BINS],
    /// The mean of each block of one plane, tile by tile.
    means: Vec<i32>,
}

impl Counters {
    pub fn new() -> Self {
        Self { ac: Box::new([[0; 256]; COPIES]), differences: [0; BINS], means: Vec::new() }
    }

    /// The tiles hold their samples.
    #[inline(always)]
    pub fn count<S: Simd>(&mut self, simd: S, cells: &[(Cell, Quantiser)], tiles: &Tiles) {
        for plane in cells.chunk_by(|(a, _), (b, _)| a.plane == b.plane) {
            let ((first, quantiser), count) = (&plane[0], plane.len() * plane[0].0.blocks());
            let blocks = &tiles.values[first.start..].as_chunks::<BLOCK_LEN>().0[..count];
            self.means.resize(LANES * count, 0);
            self.count_ac(simd, blocks, quantiser, tiles);
            let step = quantiser.places[0];
            for [left, right] in self.means[..tiles.count * count].as_chunks().0 {
                let measured = (left.abs_diff(*right) * step.inverse) >> (step.shift - 4);
                let bin = ((measured.max(1) as f32).to_bits() >> 20) as usize - 127 * 8;
                self.differences[bin] += 2;
            }
        }
    }

    #[inline(always)]
    fn count_ac<S: Simd>(
        &mut self,
        simd: S,
        blocks: &[[Lanes; BLOCK_LEN]],
        quantiser: &Quantiser,
        tiles: &Tiles,
    ) {
        let (mut rows, mut bins) =
            ([[[S::i32s::splat(simd, 0); 8]; 2]; 8], [Lanes::ZERO; BLOCK_LEN]);
        for lane in vectors::<S>().take_while(|&lane| lane < tiles.count) {
            let divisors = [
                Divisors::new(simd, quantiser, &tiles.adaptations, lane, 0),
                Divisors::new(simd, quantiser, &tiles.adaptations, lane, 1),
            ];
            for (number, block) in blocks.iter().enumerate() {
                transform_columns(simd, block, lane, &mut rows);
                for y in 0..8 {
                    for (which, row) in rows[y].iter_mut().enumerate() {
                        *row = transform_row(simd, *row);
                        if y == 0 {
                            for (at, &mean) in row[0].as_slice().iter().enumerate() {
                                self.means[(lane + which + 2 * at) * blocks.len() + number] = mean;
                            }
                        }
                        for (x, value) in row.iter_mut().enumerate() {
                            let measured = divisors[which].measure_finely(*value, 8 * y + x, 4);
                            let float = S::f32s::float_from(measured.max(1));
                            *value = (float.bitcast::<S::i32s>() >> 20) - 127 * 8;
                        }
                    }
                    for x in 0..8 {
                        bins[8 * y + x].set::<S>(lane, joined::<S>([rows[y][0][x], rows[y][1][x]]));
                    }
                }
                self.add(&bins[1..], lane..tiles.count.min(lane + S::i16s::LEN));
            }
        }
    }

    /// Not inlined, so that it is compiled once.
    #[inline(never)]
    fn add(&mut self, bins: &[Lanes], lanes: std::ops::Range<usize>) {
        for place in bins {
            let (groups, rest) = place.0[lanes.clone()].as_chunks::<COPIES>();
            for group in groups {
                for (copy, &bin) in self.ac.iter_mut().zip(group) {
                    copy[usize::from(bin as u8)] += 1;
                }
            }
            rest.iter().for_each(|&bin| self.ac[0][usize::from(bin as u8)] += 1);
        }
    }

    pub fn total(&self) -> Histograms {
        let copies = self.ac.iter().map(|copy| [std::array::from_fn(|bin| copy[bin]), [0; BINS]]);
        copies.fold([[0; BINS], self.differences], sum)
    }
}
