//! From blocks to a packet. `list_symbols.wesl`, `code_symbols.wesl` and `pack.wesl` are its twins.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use upsweep::compress::ans::step::push_all;
use upsweep::compress::ans::{LANES, LOWEST_STATE, MOST_VECTORS};
use upsweep::runtime::cpu::Cpu;

use super::contexts::{Contexts, Ranges, continues, ranges_of, size_table};
use super::lanes::{Lanes, vectors};
use super::raw_bits::{Writers, token_of};
use super::{Tiles, lanes_of};
use crate::Tune;
use crate::bits::BitString;
use crate::geometry::{BLOCK_LEN, Geometry};
use crate::model::{ADAPTATION_TABLE, IDLE_TABLE, Kind, SYMBOLS};
use crate::rate::LOSSLESS;

/// What a thread keeps from one packet to the next.
pub(super) struct Workspace {
    tune: Tune,
    contexts: Box<Contexts>,
    /// For each step, in the order of reading: each lane's table and symbol.
    steps: Vec<Lanes>,
    writers: Writers,
    raw: BitString,
    words: Vec<u32>,
}

impl Workspace {
    pub fn new(geometry: &Geometry, tune: Tune) -> Self {
        let words = vec![0; geometry.most_rans_halves() + LANES];
        Self {
            tune,
            contexts: Contexts::new(tune),
            steps: Vec::new(),
            writers: Writers::new(),
            raw: BitString::default(),
            words,
        }
    }
}

/// Appends all of a packet from its step to its checksum. After an extension, that is only the step if no tile is
/// present, and it then gives `false`.
pub(super) fn packet(
    cpu: Cpu,
    geometry: &Geometry,
    step: u32,
    is_extended: bool,
    tiles: &mut Tiles,
    workspace: &mut Workspace,
    bytes: &mut Vec<u8>,
) -> bool {
    let mut present = Lanes::ZERO;
    if tiles.kept != 0 {
        for cell in geometry.cells() {
            let (means, mut last) = (&mut tiles.values[cell.start].0, 0);
            for lane in lanes_of(tiles.chained & tiles.kept) {
                (last, means[lane]) = (means[lane], means[lane].wrapping_sub(last));
            }
        }
        present = dispatch!(cpu.level, simd => list_steps(simd, geometry, step == LOSSLESS, tiles, workspace));
    }
    if is_extended && present.0 == [0; LANES] {
        bytes.extend(step.to_le_bytes());
        return false;
    }
    workspace.raw.clear();
    workspace.writers.drain(&mut workspace.raw);

    // The first raw bits travel in the states that coding starts from, and so cost nothing more.
    let mut raw = workspace.raw.halves.iter().copied();
    let mut states = present.0.map(|is| {
        if is == 0 { LOWEST_STATE } else { LOWEST_STATE + u32::from(raw.next().unwrap_or(0)) }
    });
    let ranges = ranges_of(workspace.tune);
    let used = dispatch!(cpu.level, simd => code(simd, ranges, &workspace.steps, &mut states, &mut workspace.words));

    let mut head = BitString::default();
    head.push(step, 16);
    let class =
        |lane: usize| if present.0[lane] == 0 { 0 } else { states[lane].ilog2().max(16) - 15 };
    (0..tiles.count.next_multiple_of(4)).for_each(|lane| head.push(class(lane), 4));
    for lane in (0..tiles.count).filter(|&lane| class(lane) > 0) {
        let bits = class(lane).max(2) - 1;
        head.push(states[lane] & 0xffff, 16);
        head.push(states[lane] >> 16 & ((1 << bits) - 1), bits);
    }
    let mut halves = head.halves;
    halves.extend(raw);
    halves.resize(halves.len() + (halves.len() + used) % 2, 0);
    bytes.reserve(2 * (halves.len() + used) + 4);
    bytes.extend(halves.into_iter().flat_map(u16::to_le_bytes));
    bytes.extend(workspace.words[..used].iter().flat_map(|&word| (word as u16).to_le_bytes()));
    true
}

/// Lists the symbols and gathers the raw bits. Returns, as a mask, the tiles that hold more than zeros.
#[inline(always)]
fn list_steps<S: Simd>(
    simd: S,
    geometry: &Geometry,
    lossless: bool,
    tiles: &mut Tiles,
    workspace: &mut Workspace,
) -> Lanes {
    let (zero, idle) =
        (S::i16s::splat(simd, 0), S::i16s::splat(simd, (IDLE_TABLE * SYMBOLS) as i16));
    let mut present = Lanes::ZERO;
    for lane in vectors::<S>() {
        let (is_tile, mut any) =
            (S::i16s::from_fn(simd, |at| -((tiles.kept >> (lane + at) & 1) as i16)), zero);
        for value in &mut tiles.values {
            value.set::<S>(lane, value.get(simd, lane) & is_tile);
            any |= value.get(simd, lane);
        }
        present.set::<S>(lane, any.simd_ne(0).to_vector());
    }

    let Workspace { tune, contexts, steps, writers, .. } = workspace;
    steps.clear();
    if *tune == Tune::Visual && !lossless {
        let mut step = Lanes::ZERO;
        for lane in vectors::<S>() {
            let symbol = tiles.adaptations.get(simd, lane) + (ADAPTATION_TABLE * SYMBOLS) as i16;
            step.set::<S>(lane, present.get(simd, lane).simd_ne(0).select(symbol, idle));
        }
        steps.push(step);
    }
    for cell in geometry.cells() {
        for block in 0..cell.blocks() {
            let first = cell.start + block * BLOCK_LEN;
            let (values, mut siblings, mut step) =
                (&tiles.values[first..][..BLOCK_LEN], Lanes::ZERO, Lanes::ZERO);
            if geometry.has_sizes() && !lossless {
                for lane in vectors::<S>() {
                    let log = tiles.sizes[first / BLOCK_LEN].get(simd, lane);
                    siblings.set::<S>(lane, continues::<S>(log, block).to_vector());
                    let has_size = (present.get(simd, lane) & !siblings.get(simd, lane)).simd_ne(0);
                    step.set::<S>(
                        lane,
                        has_size
                            .select(log + (size_table(&cell, block) * SYMBOLS as i16 - 2), idle),
                    );
                }
                steps.push(step);
            }

            let tables = contexts.open(
                simd,
                Kind::of(lossless, cell.is_chroma, cell.plane, cell.index, block),
                siblings,
            );
            let mut ends = Lanes::ZERO;
            for lane in vectors::<S>() {
                let mut end = zero;
                for (place, value) in values.iter().enumerate() {
                    let token = token_of(simd, value.get(simd, lane));
                    contexts.token(place).set::<S>(lane, token);
                    end = end.max(
                        token
                            .simd_gt(0)
                            .select(S::i16s::splat(simd, (place / 8 + place % 8 + 1) as i16), zero),
                    );
                }
                ends.set::<S>(lane, end);
                step.set::<S>(
                    lane,
                    present
                        .get(simd, lane)
                        .simd_ne(0)
                        .select((tables.get(simd, lane) << 4) + end, idle),
                );
            }
            steps.push(step);
            contexts.set_ends(ends);

            for (place, value) in values.iter().enumerate() {
                if place / 8 + place % 8 < contexts.last_end {
                    for lane in vectors::<S>() {
                        let token = contexts.token(place).get(simd, lane);
                        step.set::<S>(lane, (contexts.table(simd, place, lane) << 4) + token);
                        writers.put(simd, lane, value.get(simd, lane), token);
                    }
                    steps.push(step);
                }
            }
            contexts.close(simd);
        }
    }
    present
}

/// Not inlined, so that it stays scalar: gathers are slower than this on most machines.
#[inline(never)]
fn look_up(ranges: &Ranges, steps: &[Lanes], found: &mut [[u32; LANES]]) {
    for (step, found) in steps.iter().zip(found) {
        for (&symbol, found) in step.0.iter().zip(found) {
            *found = ranges[symbol as usize % ranges.len()];
        }
    }
}

/// Codes the steps, last first. Returns the number of words.
#[inline(always)]
fn code<S: Simd>(
    simd: S,
    tables: &Ranges,
    steps: &[Lanes],
    states: &mut [u32; LANES],
    words: &mut [u32],
) -> usize {
    let (mut vectors, mut used) = ([S::u32s::splat(simd, 0); MOST_VECTORS], 0);
    for (vector, states) in vectors.iter_mut().zip(states.chunks_exact(S::u32s::LEN)) {
        *vector = S::u32s::from_slice(simd, states);
    }
    // Ranges are looked up some steps ahead, so that vector loads do not wait for scalar stores.
    let mut ranges = [[0; LANES]; 32];
    for steps in steps.rchunks(ranges.len()) {
        look_up(tables, steps, &mut ranges);
        for ranges in ranges[..steps.len()].iter().rev() {
            push_all(simd, &mut vectors, ranges, words, &mut used);
        }
    }
    for (vector, states) in vectors.iter().zip(states.chunks_exact_mut(S::u32s::LEN)) {
        vector.store_slice(states);
    }
    used
}
