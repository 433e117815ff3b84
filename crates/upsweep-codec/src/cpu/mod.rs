//! The CPU path. A thread takes a packet, and a vector lane takes a tile, so every sample of a tile is a
//! row of 32 lanes and no step needs a shuffle.

mod analysis;
mod conceal;
mod contexts;
mod pixels;
mod predict;
mod raw_bits;
mod read;
mod synthesis;
mod transform;
mod write;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rayon::prelude::*;
use upsweep::parts::{Cpu, LANES};
use upsweep_image::Frame;

use self::pixels::Strip;
use crate::geometry::{BLOCK_LEN, Geometry};
use crate::quantiser::Quantiser;
use crate::rate::LOSSLESS;
use crate::{Concealment, Stream, packet};

/// One value of each tile of a packet.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([i32; LANES]);

impl Lanes {
    const ZERO: Self = Self([0; LANES]);

    /// The vector that starts at `lane`.
    #[inline(always)]
    fn get<S: Simd>(&self, simd: S, lane: usize) -> S::i32s {
        S::i32s::from_slice(simd, &self.0[lane..][..S::i32s::LEN])
    }

    #[inline(always)]
    fn set<S: Simd>(&mut self, lane: usize, vector: S::i32s) {
        vector.store_slice(&mut self.0[lane..][..S::i32s::LEN]);
    }
}

/// The first lane of each vector.
#[inline(always)]
fn vectors<S: Simd>() -> impl DoubleEndedIterator<Item = usize> {
    (0..LANES / S::i32s::LEN).map(|vector| vector * S::i32s::LEN)
}

/// The low `bits` of each lane, as a signed number.
#[inline(always)]
fn wrapped<S: Simd>(values: S::i32s, bits: u32) -> S::i32s {
    values << (32 - bits) >> (32 - bits)
}

/// A packet's tiles: first samples, each cell's in rows, and then in the same place the blocks that
/// stand for them.
struct Tiles {
    values: Vec<Lanes>,
    /// For each block, log2 of the side of its transform.
    sizes: Vec<Lanes>,
    count: usize,
}

impl Tiles {
    fn new(geometry: &Geometry) -> Self {
        let len = geometry.tile_len();
        Self {
            values: vec![Lanes::ZERO; len],
            sizes: vec![Lanes([3; LANES]); len / BLOCK_LEN],
            count: 0,
        }
    }
}

/// The packets of a frame.
pub(crate) fn encode(
    cpu: Cpu,
    stream: &Stream,
    frame: &Frame<&[u8]>,
    step: u32,
    number: u32,
) -> Vec<Vec<u8>> {
    let (geometry, seal) = (stream.geometry(), stream.seal());
    let room = || (Tiles::new(&geometry), write::Room::new(&geometry));
    let packets = (0..geometry.packets()).into_par_iter().with_min_len(4).map_init(room, |(tiles, room), index| {
        pixels::load(cpu, &geometry, frame, geometry.tiles_of(index), step == LOSSLESS, tiles);
        for cell in geometry.cells() {
            if step == LOSSLESS {
                dispatch!(cpu.level, simd => predict::subtract(simd, &geometry, &cell, tiles));
            } else {
                let quantiser = Quantiser::new(step, stream.chroma_scale(), geometry.format.depth, &cell);
                dispatch!(cpu.level, simd => analysis::analyse(simd, &cell, geometry.has_sizes(), &quantiser, tiles));
            }
        }
        let mut bytes = write::packet(cpu, &geometry, packet::first_word(number, index), step, tiles, room);
        bytes.extend((crc32fast::hash(&bytes) ^ seal).to_le_bytes());
        bytes
    });
    packets.collect()
}

/// Fills `frame`, and says of each packet whether it was lost.
pub(crate) fn decode(
    cpu: Cpu,
    stream: &Stream,
    coded: &[u8],
    concealment: Concealment,
    frame: &mut Frame,
) -> Vec<bool> {
    let (geometry, seal) = (stream.geometry(), stream.seal());
    let (count, per_strip) = (geometry.packets(), geometry.packets_per_strip());
    let mut lost = vec![true; count];
    let strips = Strip::split(&geometry, frame).into_par_iter().zip(lost.par_chunks_mut(per_strip));
    let room = || (Tiles::new(&geometry), read::Room::default());
    strips.enumerate().for_each_init(room, |(tiles, room), (number, (mut strip, lost))| {
        for (index, lost) in (number * per_strip..).zip(&mut *lost) {
            tiles.count = geometry.tiles_of(index).len();
            let body = packet::checked(packet::find(coded, count, index), seal);
            let Some(step) = body.and_then(|(_, body)| read::packet(cpu, &geometry, index, body, tiles, room)) else {
                continue;
            };
            for cell in geometry.cells() {
                if step == LOSSLESS {
                    dispatch!(cpu.level, simd => predict::add(simd, &geometry, &cell, tiles));
                } else {
                    let quantiser = Quantiser::new(step, stream.chroma_scale(), geometry.format.depth, &cell);
                    dispatch!(cpu.level, simd => synthesis::synthesise(simd, &cell, geometry.has_sizes(), &quantiser, tiles));
                }
            }
            pixels::store(cpu, &geometry, tiles, step == LOSSLESS, geometry.tiles_of(index), &mut strip);
            *lost = false;
        }
        if concealment == Concealment::Interpolate {
            conceal::interpolate(&geometry, lost, &mut strip);
        }
    });
    lost
}
