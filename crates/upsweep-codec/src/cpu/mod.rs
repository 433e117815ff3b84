//! The CPU path. A thread takes a packet, and a vector lane takes a tile, so every sample of a tile is a
//! row of 32 lanes of 16 bits.

mod adapt;
mod analysis;
mod conceal;
mod contexts;
pub(crate) mod inter;
mod lanes;
mod levels;
mod modes;
mod picture;
mod pixels;
mod predict;
mod raw_bits;
mod read;
mod screen;
mod source;
mod survey;
mod synthesis;
mod transform;
mod uniform;
mod unpack;
mod write;

use fearless_simd::dispatch;
use rayon::prelude::*;
use upsweep::compress::ans::LANES;
use upsweep::runtime::cpu::Cpu;
use upsweep_image::Frame;

use self::lanes::Lanes;
use self::pixels::Strip;
pub(crate) use self::source::Source;
use self::unpack::Unpacker;
use crate::geometry::{BLOCK_LEN, Geometry};
use crate::index::Index;
use crate::quantiser::Quantiser;
use crate::rate::LOSSLESS;
use crate::{Concealment, Stream};

/// A packet's tiles, in blocks: of samples, or in their place of what stands for them.
struct Tiles {
    values: Vec<Lanes>,
    /// For each block, log2 of the side of its transform.
    sizes: Vec<Lanes>,
    /// Which of the [`crate::quantiser::GAINS`] each tile has.
    adaptations: Lanes,
    count: usize,
    /// A bit for each tile whose levels are to be written, and for each whose means are coded as differences from
    /// the last such tile's.
    kept: u32,
    chained: u32,
}

impl Tiles {
    fn new(geometry: &Geometry) -> Self {
        let len = geometry.tile_len();
        Self {
            values: vec![Lanes::ZERO; len],
            sizes: vec![Lanes([3; LANES]); len / BLOCK_LEN],
            adaptations: Lanes::ZERO,
            count: 0,
            kept: 0,
            chained: 0,
        }
    }

    /// Starts a packet of so many intra tiles.
    fn start(&mut self, count: usize) {
        let all = u32::MAX >> (LANES - count);
        (self.count, self.kept, self.chained) = (count, all, all);
    }

    /// Makes them tiles that were left out.
    fn clear(&mut self) {
        self.values.fill(Lanes::ZERO);
        self.sizes.fill(Lanes([3; LANES]));
    }
}

/// The tiles that a mask has.
fn lanes_of(mask: u32) -> impl DoubleEndedIterator<Item = usize> {
    (0..LANES).filter(move |lane| mask >> lane & 1 == 1)
}

/// The transforms are chosen for the step `choosing`.
fn to_levels(
    cpu: Cpu,
    stream: &Stream,
    geometry: &Geometry,
    [step, choosing]: [u32; 2],
    tiles: &mut Tiles,
) {
    for cell in geometry.cells() {
        if step == LOSSLESS {
            dispatch!(cpu.level, simd => predict::subtract(simd, geometry, &cell, tiles));
            continue;
        }
        let quantiser = &Quantiser::new(stream, step, &cell);
        if geometry.has_sizes() {
            let both = [&Quantiser::new(stream, choosing, &cell), quantiser];
            dispatch!(cpu.level, simd => analysis::analyse(simd, &cell, both, tiles));
        } else {
            dispatch!(cpu.level, simd => uniform::analyse(simd, &cell, quantiser, tiles));
        }
    }
}

fn to_samples(cpu: Cpu, stream: &Stream, geometry: &Geometry, step: u32, tiles: &mut Tiles) {
    for cell in geometry.cells() {
        if step == LOSSLESS {
            dispatch!(cpu.level, simd => predict::add(simd, geometry, &cell, tiles));
            continue;
        }
        let quantiser = &Quantiser::new(stream, step, &cell);
        if geometry.has_sizes() {
            dispatch!(cpu.level, simd => synthesis::synthesise(simd, &cell, quantiser, tiles));
        } else {
            dispatch!(cpu.level, simd => uniform::synthesise(simd, &cell, quantiser, tiles));
        }
    }
}

/// Fills `frame` from one of an intra stream, and says of each packet whether it was lost.
pub(crate) fn decode(
    cpu: Cpu,
    stream: &Stream,
    coded: &[u8],
    concealment: Concealment,
    frame: &mut Frame,
) -> Vec<bool> {
    let (geometry, index) = (stream.geometry(), Index::new(stream, coded));
    let mut lost = vec![true; geometry.packets()];
    let strips = Strip::split(&geometry, frame).into_par_iter();
    let strips = strips.zip(lost.par_chunks_mut(geometry.packets_per_strip())).enumerate();
    let unpacker = || Unpacker::new(cpu, stream, geometry);
    strips.for_each_init(unpacker, |unpacker, (number, (mut strip, lost))| {
        for (packet, lost) in geometry.packets_of_strip(number).zip(&mut *lost) {
            let bytes = index.find(packet).unwrap_or_default();
            *lost = unpacker.unpack(None, packet, bytes, &mut strip).is_none();
        }
        if concealment == Concealment::Interpolate {
            conceal::interpolate(&geometry, lost, &mut strip);
        }
    });
    lost
}
