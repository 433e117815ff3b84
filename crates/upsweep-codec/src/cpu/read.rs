//! From a packet to blocks. Nothing in it is trusted. `read.wesl` is its twin.

use std::sync::OnceLock;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use upsweep::compress::ans::step::{pop, refill};
use upsweep::compress::ans::{LANES, LOWEST_STATE, SLOTS};
use upsweep::runtime::cpu::Cpu;

use super::contexts::{
    Contexts, PADDED_TABLES, Ranges, SYMBOL_SHIFT, continues, ranges_of, size_table,
};
use super::lanes::{Lanes, vectors};
use super::raw_bits::{Readers, bits_of};
use super::{Tiles, lanes_of};
use crate::Tune;
use crate::bits::peek;
use crate::geometry::{BLOCK_LEN, Geometry};
use crate::model::{ADAPTATION_TABLE, IDLE_TABLE, Kind, TABLES, ranges};
use crate::packet::{CLASSES_START, states_start};
use crate::rate::LOSSLESS;

/// Padding on both sides of a packet's words, for all that one block can read.
const MARGIN: usize = (BLOCK_LEN + 3) * LANES;

/// For each slot of each table, where its owner is in the [`Ranges`].
fn owners_of(tune: Tune) -> &'static [u16] {
    static OWNERS: [OnceLock<Vec<u16>>; 2] = [const { OnceLock::new() }; 2];
    OWNERS[tune as usize].get_or_init(|| {
        let mut owners = vec![0; PADDED_TABLES * SLOTS];
        let mut free = &mut owners[..];
        for (owner, (_, frequency)) in (0..).zip((0..TABLES).flat_map(|table| ranges(tune, table)))
        {
            free.split_off_mut(..frequency as usize).unwrap_or_default().fill(owner);
        }
        owners
    })
}

/// What a thread keeps from one packet to the next.
pub(super) struct Workspace {
    tune: Tune,
    contexts: Box<Contexts>,
    halves: Vec<u16>,
    raw: Vec<u16>,
    coder: Coder,
    /// For each block, the diagonals in which any tile has tokens.
    last_ends: Vec<usize>,
}

impl Workspace {
    pub fn new(tune: Tune) -> Self {
        let (owners, ranges) = (owners_of(tune), ranges_of(tune));
        let coder = Coder { owners, ranges, states: [0; LANES], words: vec![0; MARGIN], end: 0 };
        let (halves, raw, last_ends) = Default::default();
        Self { tune, contexts: Contexts::new(tune), halves, raw, coder, last_ends }
    }
}

struct Coder {
    owners: &'static [u16],
    ranges: &'static Ranges,
    states: [u32; LANES],
    /// The packet's halves, widened, after a margin. Those before `end` are not yet taken.
    words: Vec<u32>,
    end: usize,
}

/// Fills the blocks from a packet without its checksum. Gives `None` if it makes no sense.
pub(super) fn packet(
    cpu: Cpu,
    geometry: &Geometry,
    step: u32,
    body: &[u8],
    tiles: &mut Tiles,
    workspace: &mut Workspace,
) -> Option<()> {
    let mut bit = 16 * states_start(tiles.count);
    if body.len() < bit / 8 {
        return None;
    }
    workspace.halves.clear();
    workspace.halves.extend(body.as_chunks().0.iter().map(|&half| u16::from_le_bytes(half)));
    let halves = &workspace.halves;

    let mut present = Lanes::ZERO;
    workspace.coder.states = [LOWEST_STATE; LANES];
    for lane in 0..tiles.count {
        let class = peek(halves, 16 * CLASSES_START + 4 * lane) % 16;
        if class > 0 {
            let bits = class.max(2) - 1;
            let high = (peek(halves, bit + 16) % (1 << bits)) | (u32::from(class > 1) << bits);
            (workspace.coder.states[lane], present.0[lane]) = (high << 16 | peek(halves, bit), -1);
            bit += 16 + bits as usize;
        }
    }
    if workspace.coder.states.iter().any(|&state| state < LOWEST_STATE) {
        return None;
    }
    workspace.coder.words.truncate(MARGIN);
    workspace.coder.words.extend(halves.iter().map(|&half| u32::from(half)).chain([0; LANES]));
    workspace.coder.end = MARGIN + halves.len();
    let lengths = dispatch!(cpu.level, simd => read_tokens(simd, geometry, step == LOSSLESS, &present, tiles, workspace))?;

    workspace.raw.clear();
    for lane in (0..tiles.count).filter(|&lane| present.0[lane] != 0) {
        workspace.raw.push(u16::try_from(workspace.coder.states[lane] - LOWEST_STATE).ok()?);
    }
    let stored = lengths.iter().sum::<usize>().div_ceil(16).saturating_sub(workspace.raw.len());
    let (start, end) = (bit.div_ceil(16), workspace.coder.end - MARGIN);
    end.checked_sub(start + stored).filter(|&padding| padding <= 1)?;
    workspace.raw.extend(&workspace.halves[start..start + stored]);
    dispatch!(cpu.level, simd => read_values(simd, Readers::new(&workspace.raw, &lengths), &workspace.last_ends, tiles));

    for cell in geometry.cells() {
        let (means, mut last) = (&mut tiles.values[cell.start].0, 0);
        for lane in lanes_of(tiles.chained) {
            last = means[lane].wrapping_add(last);
            means[lane] = last;
        }
    }
    Some(())
}

impl Coder {
    /// Takes a symbol from each lane.
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, tables: &Lanes) -> Lanes {
        let (width, mut slots, mut ranges) = (S::u32s::LEN, [0; LANES], [0; LANES]);
        for lane in vectors::<S>() {
            let (first, second) = tables.get(simd, lane).bitcast::<S::u16s>().widen();
            for (which, table) in [first, second].into_iter().enumerate() {
                let at = lane + which * width;
                let state = S::u32s::from_slice(simd, &self.states[at..][..width]);
                (table << 12 | state & (SLOTS as u32 - 1)).store_slice(&mut slots[at..][..width]);
            }
        }
        look_up(self.owners, self.ranges, &slots, &mut ranges);
        let (mut symbols, words, mut end) = (Lanes::ZERO, &self.words[..], self.end);
        // Words are read from the end, so the last lanes take theirs first.
        for lane in vectors::<S>().rev() {
            let mut found = [S::u32s::splat(simd, 0); 2];
            for which in (0..2).rev() {
                let at = lane + which * width;
                let (states, range) = (
                    &mut self.states[at..][..width],
                    S::u32s::from_slice(simd, &ranges[at..][..width]),
                );
                let state = pop::<S>(S::u32s::from_slice(simd, states), range);
                refill(simd, state, words, &mut end).store_slice(states);
                found[which] = range;
            }
            symbols.set::<S>(lane, (found[0].narrow(found[1]) >> SYMBOL_SHIFT).bitcast());
        }
        self.end = end;
        symbols
    }
}

/// Not inlined, so that it stays scalar: gathers are slower than this on most machines.
#[inline(never)]
fn look_up(owners: &[u16], all_ranges: &Ranges, slots: &[u32; LANES], ranges: &mut [u32; LANES]) {
    let owners = &owners[..PADDED_TABLES * SLOTS];
    for lane in 0..LANES {
        let owner = owners[slots[lane] as usize % owners.len()];
        ranges[lane] = all_ranges[usize::from(owner) % all_ranges.len()];
    }
}

/// Fills the blocks with tokens. Gives each lane's number of raw bits.
#[inline(always)]
fn read_tokens<S: Simd>(
    simd: S,
    geometry: &Geometry,
    lossless: bool,
    present: &Lanes,
    tiles: &mut Tiles,
    workspace: &mut Workspace,
) -> Option<[usize; LANES]> {
    let Workspace { tune, contexts, coder, last_ends, .. } = workspace;
    let (idle, mut lengths) = (S::i16s::splat(simd, IDLE_TABLE as i16), [0; LANES]);
    let mut logs = Lanes([3; LANES]);
    last_ends.clear();
    tiles.adaptations = Lanes::ZERO;
    if *tune == Tune::Visual && !lossless {
        let tables = present.0.map(|is| if is == 0 { IDLE_TABLE } else { ADAPTATION_TABLE } as i16);
        tiles.adaptations = coder.take(simd, &Lanes(tables));
    }
    for cell in geometry.cells() {
        for block in 0..cell.blocks() {
            let (first, mut siblings, mut tables) =
                (cell.start + block * BLOCK_LEN, Lanes::ZERO, Lanes::ZERO);
            if geometry.has_sizes() && !lossless {
                let table = S::i16s::splat(simd, size_table(&cell, block));
                for lane in vectors::<S>() {
                    siblings
                        .set::<S>(lane, continues::<S>(logs.get(simd, lane), block).to_vector());
                    tables.set::<S>(
                        lane,
                        (present.get(simd, lane) & !siblings.get(simd, lane))
                            .simd_ne(0)
                            .select(table, idle),
                    );
                }
                let symbols = coder.take(simd, &tables);
                for lane in vectors::<S>() {
                    // A tile that is left out has 8×8 transforms.
                    let own = present
                        .get(simd, lane)
                        .simd_ne(0)
                        .select(symbols.get(simd, lane) + 2, S::i16s::splat(simd, 3));
                    logs.set::<S>(
                        lane,
                        siblings.get(simd, lane).simd_ne(0).select(logs.get(simd, lane), own),
                    );
                }
                tiles.sizes[first / BLOCK_LEN] = logs;
            }

            tables = contexts.open(
                simd,
                Kind::of(lossless, cell.is_chroma, cell.plane, cell.index, block),
                siblings,
            );
            for lane in vectors::<S>() {
                tables.set::<S>(
                    lane,
                    present.get(simd, lane).simd_ne(0).select(tables.get(simd, lane), idle),
                );
            }
            contexts.set_ends(coder.take(simd, &tables));
            last_ends.push(contexts.last_end);

            let mut bits = Lanes::ZERO;
            for (place, value) in tiles.values[first..][..BLOCK_LEN].iter_mut().enumerate() {
                *value = Lanes::ZERO;
                if place / 8 + place % 8 < contexts.last_end {
                    for lane in vectors::<S>() {
                        tables.set::<S>(lane, contexts.table(simd, place, lane));
                    }
                    *value = coder.take(simd, &tables);
                    for lane in vectors::<S>() {
                        bits.set::<S>(
                            lane,
                            bits.get(simd, lane) + bits_of(simd, value.get(simd, lane)),
                        );
                    }
                }
                *contexts.token(place) = *value;
            }
            lengths.iter_mut().zip(bits.0).for_each(|(length, bits)| *length += bits as usize);
            contexts.close(simd);
            if coder.end < MARGIN {
                return None;
            }
        }
    }
    Some(lengths)
}

#[inline(always)]
fn read_values<S: Simd>(simd: S, mut readers: Readers, last_ends: &[usize], tiles: &mut Tiles) {
    for (values, &last_end) in tiles.values.chunks_exact_mut(BLOCK_LEN).zip(last_ends) {
        for (place, value) in values.iter_mut().enumerate() {
            if place / 8 + place % 8 < last_end {
                for lane in vectors::<S>() {
                    value.set::<S>(lane, readers.take(simd, lane, value.get(simd, lane)));
                }
            }
        }
    }
}
