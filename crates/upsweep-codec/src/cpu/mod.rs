//! The CPU path. A thread takes a packet, and a vector lane takes a tile, so every sample of a tile is a
//! row of 32 lanes of 16 bits.

mod adapt;
mod analysis;
mod conceal;
mod contexts;
mod lanes;
mod levels;
mod pixels;
mod predict;
mod raw_bits;
mod read;
mod survey;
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
use crate::rate::{LOSSLESS, Steps};
use crate::survey::{BINS, Histograms, REFERENCE_STEP};
use crate::{Concealment, Stream, Tune, packet};

/// A packet's tiles, in blocks: of samples, or in their place of what stands for them.
struct Tiles {
    values: Vec<Lanes>,
    /// For each block, log2 of the side of its transform.
    sizes: Vec<Lanes>,
    /// Which of the [`crate::quantiser::GAINS`] each tile has.
    adaptations: Lanes,
    count: usize,
}

impl Tiles {
    fn new(geometry: &Geometry) -> Self {
        let len = geometry.tile_len();
        Self {
            values: vec![Lanes::ZERO; len],
            sizes: vec![Lanes([3; LANES]); len / BLOCK_LEN],
            adaptations: Lanes::ZERO,
            count: 0,
        }
    }
}

/// The transforms are chosen for the step `choosing`.
fn to_levels(
    cpu: Cpu,
    stream: &Stream,
    geometry: &Geometry,
    [step, choosing]: [u32; 2],
    tiles: &mut Tiles,
) {
    if stream.tune() == Tune::Visual && step != LOSSLESS {
        dispatch!(cpu.level, simd => adapt::adapt(simd, geometry, tiles));
    }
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

/// The histograms that a frame's size is estimated from.
pub(crate) fn survey(cpu: Cpu, stream: &Stream, frame: &Frame<&[u8]>) -> Histograms {
    // Whole packets keep each even tile beside the next, whatever the stream's packets are.
    let geometry = Geometry { per_packet: LANES, ..stream.geometry() };
    let cells: Vec<_> = geometry
        .cells()
        .map(|cell| (cell, Quantiser::new(stream, REFERENCE_STEP, &cell)))
        .collect();
    let workspace = || (Tiles::new(&geometry), survey::Counters::new());
    let indices = (0..geometry.packets()).into_par_iter().with_min_len(16);
    let parts = indices.fold(workspace, |(mut tiles, mut counters), index| {
        checkpoint();
        pixels::load(cpu, &geometry, frame, geometry.tiles_of(index), false, &mut tiles);
        if stream.tune() == Tune::Visual {
            dispatch!(cpu.level, simd => adapt::adapt(simd, &geometry, &mut tiles));
        }
        dispatch!(cpu.level, simd => counters.count(simd, &cells, &tiles));
        (tiles, counters)
    });
    parts.map(|(_, counters)| counters.total()).reduce(|| [[0; BINS]; 2], crate::survey::sum)
}

/// The packets of a frame.
pub(crate) fn encode(
    cpu: Cpu,
    stream: &Stream,
    frame: &Frame<&[u8]>,
    steps: Steps,
    number: u32,
) -> upsweep::Result<Vec<Vec<u8>>> {
    // The packets are many and small, and together seldom larger than the frame.
    if frame.bytes().len() > 1 << 20 {
        check_available(frame.bytes().len() * 3 / 2)?;
    }
    let (geometry, stream_crc) = (stream.geometry(), stream.crc());
    let workspace = || (Tiles::new(&geometry), write::Workspace::new(&geometry, stream.tune()));
    let indices = (0..geometry.packets()).into_par_iter().with_min_len(4);
    let packets = indices.map_init(workspace, |(tiles, workspace), index| {
        checkpoint();
        let step = steps.of_tile(geometry.tiles_of(index).start);
        pixels::load(cpu, &geometry, frame, geometry.tiles_of(index), step == LOSSLESS, tiles);
        to_levels(cpu, stream, &geometry, [step, steps.choosing], tiles);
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
    let workspace = || (Tiles::new(&geometry), read::Workspace::new(stream.tune()));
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
