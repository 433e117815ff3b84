//! Chooses the mode of each tile of a packet, once its levels are known. `choose_modes.wesl` is its twin.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use upsweep::runtime::cpu::Cpu;

use super::inter::TilePlan;
use super::lanes::{Lanes, vectors};
use super::picture::Picture;
use super::raw_bits::token_of;
use super::{Tiles, screen};
use crate::Stream;
use crate::extension::{Extension, Mode};
use crate::geometry::{BLOCK_LEN, Geometry};
use crate::modes::{
    DROPPED_TOKENS, LEAST_RIVAL, SHARP_EDGE, TILE_COST, TOKEN_COST, level_cost, screen_step,
};
use crate::quantiser::WORKING_DEPTH;
use crate::rate::LOSSLESS;

/// How much the tiles of a packet look like a screen's.
#[derive(Clone, Copy, Default)]
pub(super) struct Looks {
    evidence: u32,
    /// The tiles of which an eighth or more is flat.
    has_flat: u32,
}

impl Looks {
    /// One packet that is tried as a screen's takes a GPU longer than all the rest of a frame, so this asks for more
    /// evidence than the photographs that it was set by have.
    fn is_screen(&self, geometry: &Geometry) -> bool {
        self.evidence >= 1 << geometry.tile_log
    }
}

/// The tiles hold their samples. `adapt.wesl` is its twin, and explains the measures.
#[inline(always)]
pub(super) fn classify<S: Simd>(
    simd: S,
    geometry: &Geometry,
    lossless: bool,
    tiles: &Tiles,
) -> Looks {
    let blocks = tiles.values[..1 << (2 * geometry.tile_log)].as_chunks::<BLOCK_LEN>().0;
    let extra_bits = if lossless { geometry.format.depth } else { WORKING_DEPTH } - 8;
    let [mut flat, mut sharp, mut repeated] = [Lanes::ZERO; 3];
    for lane in vectors::<S>() {
        let mut counts = [S::i16s::splat(simd, 0); 3];
        for (number, block) in blocks.iter().enumerate() {
            for quad in 0..16 {
                let at = quad / 4 * 16 + quad % 4 * 2;
                let (a, b) = (block[at].get(simd, lane), block[at + 1].get(simd, lane));
                let (c, d) = (block[at + 8].get(simd, lane), block[at + 9].get(simd, lane));
                let (rows, columns) = (a.simd_eq(b) & c.simd_eq(d), a.simd_eq(c) & b.simd_eq(d));
                let is_high = ((a >> extra_bits) - (d >> extra_bits)).abs().simd_ge(SHARP_EDGE);
                counts[0] -= (rows & columns).to_vector();
                counts[1] -= ((rows | columns) & is_high).to_vector();
                if lossless {
                    counts[2] -= a.simd_eq(blocks[number ^ 1][at].get(simd, lane)).to_vector();
                }
            }
        }
        for (lanes, count) in [&mut flat, &mut sharp, &mut repeated].into_iter().zip(counts) {
            lanes.set::<S>(lane, count);
        }
    }
    let (quads, mut looks) = (16 * blocks.len() as i16, Looks::default());
    for lane in 0..tiles.count {
        let is_dithered = 4 * repeated.0[lane] >= 3 * quads && 2 * flat.0[lane] < quads;
        let weight =
            u32::from(4 * flat.0[lane] >= quads) + 3 * u32::from(2 * flat.0[lane] >= quads);
        looks.evidence += weight * sharp.0[lane] as u32 + 4 * u32::from(is_dithered);
        looks.has_flat |= u32::from(is_dithered || 8 * flat.0[lane] >= quads) << lane;
    }
    looks
}

/// For each tile, how many of its levels are not 0, and the sum of their tokens. The first level of a cell counts only
/// in the tiles of `unchained`, since in the others it is coded as a difference.
#[inline(always)]
fn count_levels<S: Simd>(
    simd: S,
    geometry: &Geometry,
    tiles: &Tiles,
    unchained: u32,
) -> [Lanes; 2] {
    let mut totals = [Lanes::ZERO; 2];
    for lane in vectors::<S>() {
        let (mut count, mut sum) = (S::i16s::splat(simd, 0), S::i16s::splat(simd, 0));
        let counts_first = S::i16s::from_fn(simd, |at| -((unchained >> (lane + at) & 1) as i16));
        for cell in geometry.cells() {
            for (place, level) in tiles.values[cell.samples()].iter().enumerate() {
                let token = token_of(simd, level.get(simd, lane));
                let token = if place == 0 { token & counts_first } else { token };
                (count, sum) = (count + token.min(1), sum + token);
            }
        }
        totals[0].set::<S>(lane, count);
        totals[1].set::<S>(lane, sum);
    }
    totals
}

/// One coding of one packet.
pub(super) struct Choice<'a> {
    pub stream: &'a Stream,
    pub packet: usize,
    pub step: u32,
    pub is_exact: bool,
    /// One for each tile. In an intra stream none has a vector.
    pub plans: &'a [TilePlan],
}

impl Choice<'_> {
    /// Gives the extension, if the packet needs one. It also tells the tiles which of them keep their levels.
    pub fn choose(
        &self,
        cpu: Cpu,
        picture: &Picture,
        looks: Looks,
        tiles: &mut Tiles,
    ) -> Option<Extension<Vec<u8>>> {
        let Self { stream, packet, step, is_exact, plans } = *self;
        let (geometry, is_screen) = (stream.geometry(), looks.is_screen(&stream.geometry()));
        let inter =
            (0..).zip(plans).map(|(lane, plan)| u32::from(plan.vector.is_some()) << lane).sum();
        if !is_screen && !geometry.is_inter {
            return None;
        }
        let [counts, sums] =
            dispatch!(cpu.level, simd => count_levels(simd, &geometry, tiles, inter));
        let (of_level, mut rivals) = (level_cost(step, stream.tune()), vec![None; plans.len()]);
        for (lane, plan) in plans.iter().enumerate() {
            let [count, sum] = [counts, sums].map(|lanes| u32::from(lanes.0[lane] as u16));
            let is_slight = plan.vector.is_some() && !is_exact && sum <= DROPPED_TOKENS;
            let bits = (TILE_COST + of_level * count + TOKEN_COST * sum) / 4;
            if is_slight || plan.is_settled(step, is_exact) {
                tiles.kept &= !(1 << lane);
            } else if is_exact && step != LOSSLESS && plan.is_still {
                rivals[lane] = Some(u32::MAX);
            } else if is_screen && looks.has_flat >> lane & 1 == 1 {
                rivals[lane] = Some(bits).filter(|&bits| bits >= LEAST_RIVAL);
            }
        }
        let (first_tile, screen_step) =
            (geometry.tiles_of(packet).start, screen_step(stream, step, is_exact));
        let (background, bytes) =
            screen::write(&geometry, picture, first_tile, &rivals, screen_step);
        let modes = bytes.iter().zip(plans).map(|(bytes, plan)| match bytes {
            Some(_) => Mode::Screen,
            None => plan.vector.map_or(Mode::Intra, Mode::Inter),
        });
        let (modes, bytes) =
            (modes.collect(), bytes.into_iter().map(Option::unwrap_or_default).collect());
        let extension = Extension { is_exact, modes, bytes, background };
        let screen = extension.mask_of(Mode::Screen);
        tiles.kept &= !screen;
        tiles.chained = extension.mask_of(Mode::Intra);
        Some(extension).filter(|_| geometry.is_inter || screen != 0)
    }
}
