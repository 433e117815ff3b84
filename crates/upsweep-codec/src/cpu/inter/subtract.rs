//! Chooses what each tile is predicted from, and takes that off it. `subtract.wesl` is its twin.

use upsweep_image::Frame;

use super::prediction::{Samples, moved_corner, predict};
use crate::cpu::picture::Picture;
use crate::cpu::pixels::Strip;
use crate::geometry::{Geometry, STRIP_ROWS};
use crate::modes::UNSETTLED;
use crate::motion::{GlobalMotion, Vector};
use crate::rate::LOSSLESS;
use crate::refresh::{Candidate, Turn};

#[derive(Clone, Copy)]
pub(in crate::cpu) struct TilePlan {
    /// An intra tile has none.
    pub vector: Option<Vector>,
    /// The step that the prediction was coded at, if the picture has not changed since. It is 0 if there is no residual.
    pub settled: u32,
    /// Whether the tile has let the second wave of refresh pass.
    pub is_deferred: bool,
    /// Whether its picture is as it was, even if it is intra.
    pub is_still: bool,
}

impl TilePlan {
    pub const INTRA: Self =
        Self { vector: None, settled: UNSETTLED, is_deferred: false, is_still: false };

    /// Whether its residual is only the error of an earlier coding, which this step would hardly lessen.
    pub fn is_settled(&self, step: u32, is_exact: bool) -> bool {
        self.settled == 0
            || self.settled < UNSETTLED && !is_exact && step >= self.settled - self.settled / 8
    }
}

/// A frame with its predictions taken off.
pub(in crate::cpu) struct Residual<'a> {
    /// It is padded to whole tiles.
    pub frame: &'a Frame,
    pub plans: Vec<TilePlan>,
    pub global: GlobalMotion,
}

pub(super) struct Subtraction<'a> {
    pub geometry: &'a Geometry,
    pub source: Picture<'a>,
    pub last_source: Picture<'a>,
    pub reference: Picture<'a>,
    /// For each tile of the reference.
    pub ages: &'a [u32],
    pub settled: &'a [u32],
    pub is_deferred: &'a [bool],
    /// The frame's step, or under a cap the last one's.
    pub step: u32,
    pub is_lossless: bool,
    pub vector_cost: u32,
}

impl Subtraction<'_> {
    #[inline(always)]
    fn load<'a>(&self, tile: usize, plane: usize, samples: &'a mut Samples) -> &'a mut [i32] {
        let [width, height] = self.geometry.tile_size(plane);
        let samples = &mut samples[..width * height];
        self.source.window(plane, self.geometry.corner(tile, plane), width, samples);
        samples
    }

    /// Whether the last frame that was given had these samples, at the whole part of the vector.
    #[inline(always)]
    fn is_unchanged(
        &self,
        [tile, plane]: [usize; 2],
        vector: Vector,
        samples: &[i32],
        spare: &mut Samples,
    ) -> bool {
        let (corner, before) =
            (moved_corner(self.geometry, tile, plane, vector), &mut spare[..samples.len()]);
        (vector.0[0] | vector.0[1]) & 3 == 0 && {
            self.last_source.window(plane, corner, self.geometry.tile_size(plane)[0], before);
            samples == before
        }
    }

    /// 0 if the luma is unchanged, and otherwise one more than its absolute error. There is none if the refresh forbids it.
    #[inline(always)]
    fn cost(
        &self,
        tile: usize,
        turn: Turn,
        vector: Vector,
        luma: &[i32],
        spare: &mut Samples,
    ) -> Option<u32> {
        let (geometry, place) = (self.geometry, [tile, self.geometry.luma()]);
        let is_unchanged = self.is_unchanged(place, vector, luma, spare);
        let candidate = Candidate {
            age: vector.highest_read(geometry, tile, self.ages),
            reads_upwards: vector.reach(geometry, 1)[0] < 0,
            is_unchanged,
            is_deferred: self.is_deferred[tile],
        };
        if !turn.allows(candidate) {
            return None;
        } else if is_unchanged {
            return Some(0);
        }
        predict(geometry, &self.reference, place, vector, &mut spare[..luma.len()]);
        let error: u32 = luma.iter().zip(&*spare).map(|(a, b)| a.abs_diff(*b)).sum();
        Some(1 + (error >> (geometry.format.depth - 8)))
    }

    /// The cost that a prediction must not pass: it follows the deviation of the luma within each 4×4 square.
    #[inline(always)]
    fn intra_cost(&self, luma: &[i32]) -> u32 {
        let (side, mut deviation) = (1 << self.geometry.tile_log, 0);
        for rows in luma.chunks(4 * side) {
            for left in (0..side).step_by(4) {
                let square: [i32; 16] =
                    std::array::from_fn(|at| rows[at / 4 * side + left + at % 4]);
                let mean = (square.iter().sum::<i32>() + 8) >> 4;
                deviation += square.iter().map(|sample| sample.abs_diff(mean)).sum::<u32>();
            }
        }
        (deviation >> (self.geometry.format.depth - 8)) + luma.len() as u32
    }

    /// Puts the residual of a tile in `strip`, or its samples if it is to be intra.
    #[inline(always)]
    pub fn plan(
        &self,
        tile: usize,
        turn: Turn,
        [default, own]: [Vector; 2],
        strip: &mut Strip,
    ) -> TilePlan {
        let (geometry, mut samples, mut spare) = (self.geometry, [0; _], [0; _]);
        let luma = self.load(tile, geometry.luma(), &mut samples);
        let of_default = self.cost(tile, turn, default, luma, &mut spare).unwrap_or(u32::MAX);
        let (mut vector, mut cost) = (default, of_default);
        if own != default && of_default > 0 {
            let of_own = self.cost(tile, turn, own, luma, &mut spare);
            if let Some(of_own) =
                of_own.filter(|&own| own == 0 || own + self.vector_cost < of_default)
            {
                (vector, cost) = (own, of_own);
            }
        }
        if cost == 0 || cost <= self.intra_cost(luma) {
            let is_deferred = self.is_deferred[tile] || turn.is_second_wave();
            if let Some(settled) = self.subtract(tile, vector, strip, [&mut samples, &mut spare]) {
                if cost == 0 && settled == UNSETTLED && self.keeps_luma(tile, vector) {
                    samples.fill(1 << (geometry.format.depth - 1));
                    self.store(tile, 0, &samples[..1 << (2 * geometry.tile_log)], strip);
                }
                return TilePlan {
                    vector: Some(vector),
                    settled,
                    is_deferred,
                    is_still: settled < UNSETTLED,
                };
            }
        }
        for plane in 0..geometry.format.layout.components() {
            self.store(tile, plane, self.load(tile, plane, &mut samples), strip);
        }
        let luma = self.load(tile, geometry.luma(), &mut samples);
        let is_unchanged =
            |vector| self.is_unchanged([tile, geometry.luma()], vector, luma, &mut spare);
        TilePlan { is_still: [default, own].into_iter().any(is_unchanged), ..TilePlan::INTRA }
    }

    /// A scroll by an odd number of rows changes subsampled chroma. Luma that is settled then needs no residual.
    fn keeps_luma(&self, tile: usize, vector: Vector) -> bool {
        let settled = vector.highest_read(self.geometry, tile, self.settled);
        let is_subsampled = self.geometry.format.layout.subsampling(1) != [0, 0];
        is_subsampled
            && TilePlan { settled: settled.max(1), ..TilePlan::INTRA }
                .is_settled(self.step, self.step == LOSSLESS)
    }

    /// Gives the step that the tile is settled at, unless its residual does not fit the samples' range.
    #[inline(always)]
    fn subtract(
        &self,
        tile: usize,
        vector: Vector,
        strip: &mut Strip,
        [samples, spare]: [&mut Samples; 2],
    ) -> Option<u32> {
        let (geometry, middle) = (self.geometry, 1 << (self.geometry.format.depth - 1));
        let (mut is_unchanged, mut any, mut all_bits) = (true, 0, 0);
        for plane in 0..geometry.format.layout.components() {
            let samples = self.load(tile, plane, samples);
            is_unchanged = is_unchanged && self.is_unchanged([tile, plane], vector, samples, spare);
            predict(geometry, &self.reference, [tile, plane], vector, &mut spare[..samples.len()]);
            for (sample, prediction) in samples.iter_mut().zip(&*spare) {
                any |= *sample - prediction;
                *sample += middle - prediction;
                all_bits |= *sample;
                *sample = (*sample).clamp(0, 2 * middle - 1);
            }
            self.store(tile, plane, samples, strip);
        }
        // A picture that stands still would not get any better by being coded again and again, so it takes what fits.
        (all_bits >> geometry.format.depth == 0 || is_unchanged && !self.is_lossless).then(
            || match (any, is_unchanged) {
                (0, _) => 0,
                (_, true) => vector.highest_read(geometry, tile, self.settled).max(1),
                (_, false) => UNSETTLED,
            },
        )
    }

    #[inline(always)]
    fn store(&self, tile: usize, plane: usize, samples: &[i32], strip: &mut Strip) {
        let [left, top] = self.geometry.corner(tile % (STRIP_ROWS * self.geometry.across), plane);
        for (y, row) in (top as usize..).zip(samples.chunks(self.geometry.tile_size(plane)[0])) {
            strip.put(plane, [left as usize, y], row.iter().copied());
        }
    }
}
