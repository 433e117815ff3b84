//! The CPU path. A thread takes a packet, and a vector lane takes a tile, so every sample of a tile is a
//! row of 32 lanes of 16 bits.

mod analysis;
mod conceal;
mod contexts;
mod lanes;
mod pixels;
mod predict;
mod raw_bits;
mod read;
mod synthesis;
mod transform;
mod uniform;
mod write;

use fearless_simd::dispatch;
use rayon::prelude::*;
use upsweep::compress::ans::LANES;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::check_available;
use upsweep_image::Frame;

use self::lanes::Lanes;
use self::pixels::Strip;
use crate::geometry::{BLOCK_LEN, Geometry};
use crate::quantiser::Quantiser;
use crate::rate::LOSSLESS;
use crate::{Concealment, Stream, packet};

/// A packet's tiles, in blocks: of samples, or in their place of what stands for them.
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

fn to_levels(cpu: Cpu, stream: &Stream, geometry: &Geometry, step: u32, tiles: &mut Tiles) {
    for cell in geometry.cells() {
        if step == LOSSLESS {
            dispatch!(cpu.level, simd => predict::subtract(simd, geometry, &cell, tiles));
            continue;
        }
        let quantiser = &Quantiser::new(step, stream.chroma_scale(), geometry.format.depth, &cell);
        match geometry.has_sizes() {
            true => dispatch!(cpu.level, simd => analysis::analyse(simd, &cell, quantiser, tiles)),
            false => dispatch!(cpu.level, simd => uniform::analyse(simd, &cell, quantiser, tiles)),
        }
    }
}

fn to_samples(cpu: Cpu, stream: &Stream, geometry: &Geometry, step: u32, tiles: &mut Tiles) {
    for cell in geometry.cells() {
        if step == LOSSLESS {
            dispatch!(cpu.level, simd => predict::add(simd, geometry, &cell, tiles));
            continue;
        }
        let quantiser = &Quantiser::new(step, stream.chroma_scale(), geometry.format.depth, &cell);
        if geometry.has_sizes() {
            dispatch!(cpu.level, simd => synthesis::synthesise(simd, &cell, quantiser, tiles));
        } else {
            dispatch!(cpu.level, simd => uniform::synthesise(simd, &cell, quantiser, tiles));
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
) -> upsweep::Result<Vec<Vec<u8>>> {
    // The packets are many and small, and together seldom larger than the frame.
    if frame.bytes().len() > 1 << 20 {
        check_available(frame.bytes().len() * 3 / 2)?;
    }
    let (geometry, stream_crc) = (stream.geometry(), stream.crc());
    let workspace = || (Tiles::new(&geometry), write::Workspace::new(&geometry));
    let indices = (0..geometry.packets()).into_par_iter().with_min_len(4);
    let packets = indices.map_init(workspace, |(tiles, workspace), index| {
        checkpoint();
        pixels::load(cpu, &geometry, frame, geometry.tiles_of(index), step == LOSSLESS, tiles);
        to_levels(cpu, stream, &geometry, step, tiles);
        let first_word = packet::first_word(number, index);
        let mut bytes = write::packet(cpu, &geometry, first_word, step, tiles, workspace);
        bytes.extend((crc32fast::hash(&bytes) ^ stream_crc).to_le_bytes());
        bytes
    });
    Ok(packets.collect())
}

/// Fills `frame`, and says of each packet whether it was lost.
pub(crate) fn decode(
    cpu: Cpu,
    stream: &Stream,
    coded: &[u8],
    concealment: Concealment,
    frame: &mut Frame,
) -> Vec<bool> {
    let (geometry, stream_crc) = (stream.geometry(), stream.crc());
    let (count, per_strip) = (geometry.packets(), geometry.packets_per_strip());
    let mut lost = vec![true; count];
    let strips = Strip::split(&geometry, frame).into_par_iter().zip(lost.par_chunks_mut(per_strip));
    let workspace = || (Tiles::new(&geometry), read::Workspace::default());
    strips.enumerate().for_each_init(
        workspace,
        |(tiles, workspace), (number, (mut strip, lost))| {
            for (index, lost) in (number * per_strip..).zip(&mut *lost) {
                checkpoint();
                tiles.count = geometry.tiles_of(index).len();
                let body = packet::checked(packet::find(coded, count, index), stream_crc);
                let read = |(_, body)| read::packet(cpu, &geometry, index, body, tiles, workspace);
                let Some(step) = body.and_then(read) else {
                    continue;
                };
                to_samples(cpu, stream, &geometry, step, tiles);
                let places = geometry.tiles_of(index);
                pixels::store(cpu, &geometry, tiles, step == LOSSLESS, places, &mut strip);
                *lost = false;
            }
            if concealment == Concealment::Interpolate {
                conceal::interpolate(&geometry, lost, &mut strip);
            }
        },
    );
    lost
}
