//! Codes tiles as screen tiles, and keeps those that cost less so. `write_screen.wesl` is its twin.

use upsweep::compress::ans::LANES;

use super::Group;
use super::model::{Column, ColumnMode, Model, Ramp};
use super::range_coder::RangeEncoder;
use crate::cpu::lanes_of;
use crate::cpu::picture::Picture;
use crate::geometry::Geometry;
use crate::modes::{HASH_BITS, HASH_FACTOR, bits_of_error};

/// A group's columns in the tiles that are tried, band after band.
struct Columns {
    group: Group,
    band_len: usize,
    samples: Vec<Column<u16>>,
    /// For each column, how far back the first one is that has the hash of it and the next.
    distances: Vec<usize>,
}

impl Columns {
    fn new(
        geometry: &Geometry,
        picture: &Picture,
        first_tile: usize,
        tried: u32,
        group: Group,
    ) -> Self {
        let (width, band_len) = (group.width, LANES * group.width);
        let (mut samples, mut window) = (vec![[[0; 8]; 4]; group.bands * band_len], [0; 32 * 32]);
        for lane in lanes_of(tried) {
            for (at, &plane) in group.planes.iter().enumerate() {
                let window = &mut window[..8 * group.bands * width];
                picture.window(plane, geometry.corner(first_tile + lane, plane), width, window);
                for (y, row) in window.chunks(width).enumerate() {
                    let columns = &mut samples[y / 8 * band_len + lane * width..];
                    for (column, &sample) in columns.iter_mut().zip(row) {
                        column[at][y % 8] = sample as u16;
                    }
                }
            }
        }
        let tried_columns = || lanes_of(tried).flat_map(|lane| lane * width..(lane + 1) * width);
        let mut distances = vec![0; samples.len()];
        for (samples, distances) in samples.chunks(band_len).zip(distances.chunks_mut(band_len)) {
            let (mut hashes, mut firsts) = (vec![0; band_len + 1], [u16::MAX; 1 << HASH_BITS]);
            for x in tried_columns() {
                let pairs = samples[x][..group.planes.len()].as_flattened().as_chunks().0.iter();
                hashes[x] = pairs.map(|&[a, b]| u32::from(a) | u32::from(b) << 16).fold(0, mix);
            }
            for x in tried_columns() {
                let first =
                    &mut firsts[(mix(hashes[x], hashes[x + 1]) >> (32 - HASH_BITS)) as usize];
                *first = (*first).min(x as u16);
                distances[x] = x - usize::from(*first);
            }
        }
        Self { group, band_len, samples, distances }
    }

    /// The ramp of one plane of a tile.
    fn ramp(&self, lane: usize, at: usize, step: u32) -> Ramp {
        let bands = self.samples.chunks(self.band_len);
        let columns = bands.flat_map(|band| &band[lane * self.group.width..][..self.group.width]);
        let (mut background, mut votes, mut least, mut most) = (0, 0, i32::MAX, 0);
        // This is the majority vote of Boyer and Moore, weighted so that a quarter of the samples can win.
        for sample in columns.flat_map(|column| column[at]).map(i32::from) {
            background = if votes == 0 { sample } else { background };
            votes += if sample == background { 3 } else { -1 };
            (least, most) = (least.min(sample), most.max(sample));
        }
        let (below, above) = (background - least, most - background);
        // What is under three eighths of a step is not worth a level.
        let span = if below > above { -below } else { above };
        let span = if 128 * span.unsigned_abs() < 3 * step { 0 } else { span };
        let ramp =
            Ramp { background: background as u32, span, top: Ramp::top_of(span, step), bottom: 0 };
        Ramp { bottom: -magnitude(below.min(above), levels_per_sample(&ramp)), ..ramp }
    }
}

pub(in crate::cpu) fn mix(hash: u32, word: u32) -> u32 {
    (hash.rotate_left(13) ^ word).wrapping_mul(HASH_FACTOR)
}

/// In 65,536ths.
fn levels_per_sample(ramp: &Ramp) -> u32 {
    ((ramp.top as u32) << 16) / ramp.span.unsigned_abs().max(1)
}

#[inline(always)]
fn magnitude(difference: i32, levels_per_sample: u32) -> i32 {
    ((difference.unsigned_abs() * levels_per_sample + (1 << 15)) >> 16) as i32
}

/// A tile as it has been coded so far.
struct Trial {
    coder: RangeEncoder,
    /// The squared error, in levels of 8 bits.
    error: u32,
    /// The samples of the first plane that became background, but were not. Where that is half of them, the tile is
    /// of a photograph, and would look posterised.
    smeared: u32,
    /// The tiles that it copies from.
    sources: u32,
}

impl Trial {
    fn code_bands(
        &mut self,
        model: &mut Model,
        columns: &Columns,
        lane: usize,
        tried: u32,
        depth: u32,
    ) {
        let (width, planes) = (columns.group.width, columns.group.planes.len());
        let scales = model.ramps.map(|ramp| (levels_per_sample(&ramp), ramp.spacing()));
        for start in (0..columns.samples.len()).step_by(columns.band_len) {
            model.start_band();
            let (samples, distances) = (&columns.samples[start..], &columns.distances[start..]);
            for x in lane * width..(lane + 1) * width {
                let mut levels = [[0; 8]; 4];
                for at in 0..planes {
                    let (ramp, (factor, spacing)) = (&model.ramps[at], scales[at]);
                    for (level, sample) in levels[at].iter_mut().zip(samples[x][at].map(i32::from))
                    {
                        let difference = (sample - ramp.background as i32) * ramp.span.signum();
                        *level = magnitude(difference, factor) * difference.signum();
                        let error = sample.abs_diff(ramp.sample(*level, spacing, depth).into());
                        self.error += (error >> (depth - 8)).pow(2);
                        let is_first = columns.group.planes[at] == 0;
                        self.smeared +=
                            u32::from(is_first && *level == 0 && error >> (depth - 8) > 0);
                    }
                }
                let repeats = |distance: usize| {
                    let source = x - distance;
                    distance > 0
                        && tried >> (source / width) & 1 == 1
                        && samples[source] == samples[x]
                };
                // A copy goes on through the gaps between glyphs.
                let is_flat = levels == [[0; 8]; 4];
                let mode = if (model.follows_copy() || !is_flat) && repeats(model.distance) {
                    ColumnMode::Copy(model.distance)
                } else if is_flat {
                    ColumnMode::Flat
                } else if repeats(distances[x]) {
                    ColumnMode::Copy(distances[x])
                } else {
                    ColumnMode::Coded
                };
                if let ColumnMode::Copy(distance) =
                    model.code_column(&mut self.coder, x, mode, &levels)
                {
                    self.sources |= 1 << ((x - distance) / width);
                }
            }
        }
    }
}

/// The packet's background, and the bytes of each tile that is to be a screen tile.
///
/// A tile is tried if it has a rival: the cost in bits of its transform. `step` is in sixteenths of a sample's unit.
pub(in crate::cpu) fn write(
    geometry: &Geometry,
    picture: &Picture,
    first_tile: usize,
    rivals: &[Option<u32>],
    step: u32,
) -> ([u32; 4], Vec<Option<Vec<u8>>>) {
    let tried = (0..).zip(rivals).map(|(lane, rival)| u32::from(rival.is_some()) << lane).sum();
    let (depth, mut background) = (geometry.format.depth, [0; 4]);
    let trial = |_| Trial { coder: RangeEncoder::new(), error: 0, smeared: 0, sources: 0 };
    let mut trials: Vec<_> = rivals.iter().map(trial).collect();
    for (number, group) in Group::all(geometry).into_iter().enumerate().filter(|_| tried != 0) {
        let columns = Columns::new(geometry, picture, first_tile, tried, group);
        let mut ramps = [[Ramp::default(); 4]; LANES];
        for lane in lanes_of(tried) {
            for (at, ramp) in ramps[lane][..columns.group.planes.len()].iter_mut().enumerate() {
                *ramp = columns.ramp(lane, at, step);
            }
        }
        let of_lane = |lane: usize| ramps[lane].map(|ramp| ramp.background);
        let alike =
            |&lane: &usize| lanes_of(tried).filter(|&at| of_lane(at) == of_lane(lane)).count();
        let commonest = of_lane(lanes_of(tried).max_by_key(alike).unwrap_or(0));
        columns.group.planes.iter().zip(commonest).for_each(|(&at, own)| background[at] = own);
        for lane in lanes_of(tried) {
            let (trial, usual) = (&mut trials[lane], &commonest[..columns.group.planes.len()]);
            let mut model =
                Model::start(&mut trial.coder, number, usual, [depth, step], ramps[lane]);
            trial.code_bands(&mut model, &columns, lane, tried, depth);
        }
    }
    let finish = |trial: Trial| {
        let bytes = trial.coder.finish(geometry.most_screen_bytes());
        let is_posterised = 2 * trial.smeared >= 1 << (2 * geometry.tile_log);
        (
            bytes.filter(|_| !is_posterised),
            bits_of_error(trial.error, step >> (depth - 8)),
            trial.sources,
        )
    };
    let trials: Vec<_> = trials.into_iter().map(finish).collect();
    // Only a screen tile can be copied from. So one that cannot be rules out those that copy it, and one that is
    // chosen brings in those that it copies.
    let (mut possible, mut chosen) = (0, 0);
    for lane in lanes_of(tried) {
        let (bytes, _, sources) = &trials[lane];
        possible |= u32::from(bytes.is_some() && sources & !(possible | 1 << lane) == 0) << lane;
    }
    for lane in lanes_of(possible).rev() {
        let (bytes, error, sources) = &trials[lane];
        let cost = 8 * bytes.as_ref().map_or(0, Vec::len) as u32 + error;
        if rivals[lane] > Some(cost) || chosen >> lane & 1 == 1 {
            chosen |= sources | 1 << lane;
        }
    }
    let kept =
        (0..).zip(trials).map(|(lane, trial)| trial.0.filter(|_| chosen >> lane & 1_u32 == 1));
    (background, kept.collect())
}
