//! The last frame that was decoded, and how old each of its tiles is. `reconstruct.wesl` and `track_ages.wesl` are its
//! twins.

use fearless_simd::dispatch;
use rayon::prelude::*;
use upsweep::Result;
use upsweep::runtime::cpu::Cpu;
use upsweep_image::Frame;

use super::prediction::{Samples, predict};
use crate::Stream;
use crate::cpu::picture::Picture;
use crate::cpu::pixels::Strip;
use crate::cpu::unpack::{Unpacked, Unpacker};
use crate::extension::Mode;
use crate::geometry::{Geometry, STRIP_ROWS};
use crate::index::Index;
use crate::motion::{GlobalMotion, IN_DOUBT, Vector};
use crate::packet::NUMBERS;

#[derive(Debug)]
pub(crate) struct Reference {
    /// Both are padded to whole tiles. The next frame is decoded into the spare one.
    pub(super) frame: Frame,
    spare: Frame,
    pub(super) ages: Vec<u32>,
    /// The vector of each tile that had one.
    pub(super) vectors: Vec<Option<Vector>>,
    next_number: u32,
}

/// What became of a tile.
#[derive(Clone, Copy, Default)]
struct Outcome {
    vector: Option<Vector>,
    is_lost: bool,
}

impl Reference {
    /// It is mid-grey, and all in doubt.
    pub fn new(stream: &Stream) -> Result<Self> {
        let (format, tiles) = (stream.geometry().padded().format, stream.geometry().tiles());
        let (mut frame, spare) = (Frame::zeroed(format)?, Frame::zeroed(format)?);
        let grey = (1_u16 << (format.depth - 1)).to_le_bytes();
        let samples = frame.bytes_mut().chunks_exact_mut(format.sample_len());
        samples.for_each(|sample| sample.copy_from_slice(&grey[..sample.len()]));
        Ok(Self { frame, spare, ages: vec![IN_DOUBT; tiles], vectors: Vec::new(), next_number: 0 })
    }

    /// Puts all in doubt unless frame `number` is the one that follows.
    pub(super) fn expect(&mut self, number: u32) {
        if number % NUMBERS != self.next_number {
            self.ages.fill(IN_DOUBT);
        }
    }

    /// Decodes the next frame, and says of each packet whether it was lost.
    pub fn decode(&mut self, cpu: Cpu, stream: &Stream, coded: &[u8]) -> Vec<bool> {
        let (geometry, index) = (stream.geometry().padded(), Index::new(stream, coded));
        let (number, global) =
            index.head.map_or_else(Default::default, |head| (head.number, head.global));
        self.expect(number);
        let (mut outcomes, before) =
            (vec![Outcome::default(); geometry.tiles()], Picture::new(&self.frame));
        let strips = Strip::split(&geometry, &mut self.spare).into_par_iter();
        let strips = strips.zip(outcomes.par_chunks_mut(STRIP_ROWS * geometry.across)).enumerate();
        let unpacker = || Unpacker::new(cpu, stream, geometry);
        strips.for_each_init(unpacker, |unpacker, (number, (mut strip, mut outcomes))| {
            for packet in geometry.packets_of_strip(number) {
                let unpacked = match index.find(packet) {
                    Some(bytes) => unpacker.unpack(index.head, packet, bytes, &mut strip),
                    None => Some(Unpacked::default()),
                };
                let own = outcomes.split_off_mut(..geometry.tiles_of(packet).len()).unwrap_or_default();
                note(&geometry, packet, global, unpacked.as_ref(), own);
                let has_residual = unpacked.is_some_and(|unpacked| unpacked.has_levels);
                for (tile, outcome) in geometry.tiles_of(packet).zip(own) {
                    if let Some(vector) = outcome.vector {
                        dispatch!(cpu.level, _ => add(&geometry, &before, tile, vector, has_residual, &mut strip));
                    }
                }
            }
        });
        let age = |(tile, outcome): (usize, &Outcome)| match outcome.vector {
            _ if outcome.is_lost => IN_DOUBT,
            Some(vector) => vector.highest_read(&geometry, tile, &self.ages).saturating_add(1),
            None => 0,
        };
        self.ages = outcomes.iter().enumerate().map(age).collect();
        self.vectors = outcomes.iter().map(|outcome| outcome.vector).collect();
        self.next_number = (number + 1) % NUMBERS;
        std::mem::swap(&mut self.frame, &mut self.spare);
        (0..geometry.packets())
            .map(|packet| outcomes[geometry.tiles_of(packet).start].is_lost)
            .collect()
    }

    /// For each tile, whether it depends on anything that was lost.
    pub fn in_doubt(&self) -> Vec<bool> {
        self.ages.iter().map(|&age| age == IN_DOUBT).collect()
    }

    /// Fills a frame of the stream's own size.
    pub fn copy_to(&self, frame: &mut Frame) {
        let (format, padded, mut end) = (frame.format(), self.frame.format(), 0);
        for (plane, from) in format.planes().zip(padded.planes()) {
            // Components that lie side by side go with the first of them.
            if plane.start < end {
                continue;
            }
            end = plane.index(0, plane.height);
            let (sample_len, len) =
                (format.sample_len(), plane.width * plane.step * format.sample_len());
            for y in 0..plane.height {
                let row = &self.frame.bytes()[from.index(0, y) * sample_len..][..len];
                frame.bytes_mut()[plane.index(0, y) * sample_len..][..len].copy_from_slice(row);
            }
        }
    }
}

/// A packet that is skipped or lost has the default vectors.
fn note(
    geometry: &Geometry,
    packet: usize,
    global: GlobalMotion,
    unpacked: Option<&Unpacked>,
    outcomes: &mut [Outcome],
) {
    for (lane, (tile, outcome)) in geometry.tiles_of(packet).zip(outcomes).enumerate() {
        let vector = match unpacked.and_then(|unpacked| unpacked.modes.get(lane)) {
            Some(&Mode::Inter(vector)) => Some(vector),
            Some(_) => None,
            None => Some(global.default_of(geometry, tile)),
        };
        *outcome = Outcome { vector, is_lost: unpacked.is_none() };
    }
}

/// Makes a tile its prediction, plus the residual that the strip has there, if it has one.
#[inline(always)]
fn add(
    geometry: &Geometry,
    before: &Picture,
    tile: usize,
    vector: Vector,
    has_residual: bool,
    strip: &mut Strip,
) {
    let (middle, mut samples): (i32, Samples) = (1 << (geometry.format.depth - 1), [0; _]);
    for plane in 0..geometry.format.layout.components() {
        let [width, height] = geometry.tile_size(plane);
        let [left, top] = geometry.corner(tile % (STRIP_ROWS * geometry.across), plane);
        predict(geometry, before, [tile, plane], vector, &mut samples[..width * height]);
        for (y, row) in (top as usize..).zip(samples.chunks_mut(width).take(height)) {
            if has_residual {
                for (sample, residual) in row.iter_mut().zip(strip.row(plane, [left as usize, y])) {
                    *sample = (*sample + residual - middle).clamp(0, 2 * middle - 1);
                }
            }
            strip.put(plane, [left as usize, y], row.iter().copied());
        }
    }
}
