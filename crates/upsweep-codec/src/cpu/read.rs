//! From a packet to blocks. Nothing in it is trusted. `read.wgsl` is its twin.

use std::sync::LazyLock;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use upsweep::parts::{Cpu, LANES, LOWEST_STATE, SLOTS, pop, refill};

use super::contexts::{Contexts, PADDED_TABLES, RANGES, continues, size_table};
use super::raw_bits::{Readers, bits_of, peek};
use super::{Lanes, Tiles, vectors};
use crate::geometry::{BLOCK_LEN, Geometry};
use crate::model::{IDLE_TABLE, Kind, SYMBOLS, TABLES, ranges};
use crate::packet::{CLASSES_START, INDEX_BITS, states_start};
use crate::rate::{DEEPEST_LOSSY, FINEST, LOSSLESS};

/// Room on both sides of a packet's words, for all that one block can read.
const MARGIN: usize = (BLOCK_LEN + 2) * LANES;

/// The symbol that owns each slot of each table.
static OWNERS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut owners = Vec::with_capacity(PADDED_TABLES * SLOTS);
    for (symbol, (_, frequency)) in (0..TABLES).flat_map(|table| (0..).zip(ranges(table))) {
        owners.resize(owners.len() + frequency as usize, symbol);
    }
    owners.resize(PADDED_TABLES * SLOTS, 0);
    owners
});

/// What a thread keeps from one packet to the next.
pub(super) struct Room {
    contexts: Box<Contexts>,
    halves: Vec<u16>,
    raw: Vec<u16>,
    coder: Coder,
    /// For each block, the diagonals in which any tile has tokens.
    last_ends: Vec<usize>,
}

impl Default for Room {
    fn default() -> Self {
        let coder = Coder { states: Lanes::ZERO, words: vec![0; MARGIN], end: 0 };
        let (halves, raw, last_ends) = Default::default();
        Self { contexts: Contexts::new(), halves, raw, coder, last_ends }
    }
}

struct Coder {
    states: Lanes,
    /// The packet's halves, widened, after a margin. Those before `end` are not yet taken.
    words: Vec<u32>,
    end: usize,
}

/// Fills the blocks from a packet without its checksum. Gives its step, or `None` if it makes no sense.
pub(super) fn packet(
    cpu: Cpu,
    geometry: &Geometry,
    index: usize,
    body: &[u8],
    tiles: &mut Tiles,
    room: &mut Room,
) -> Option<u32> {
    let mut bit = 16 * states_start(tiles.count);
    if body.len() < bit / 8 || body.len() / 4 >= geometry.most_packet_words() {
        return None;
    }
    room.halves.clear();
    room.halves.extend(body.as_chunks().0.iter().map(|&half| u16::from_le_bytes(half)));
    let halves = &room.halves;
    let (first_word, step) = (peek(halves, 0) | peek(halves, 16) << 16, peek(halves, 32));
    let has_step = step == LOSSLESS || step >= FINEST && geometry.format.depth <= DEEPEST_LOSSY;
    if first_word as usize % (1 << INDEX_BITS) != index || !has_step {
        return None;
    }

    let mut present = Lanes::ZERO;
    room.coder.states = Lanes([LOWEST_STATE as i32; LANES]);
    for lane in 0..tiles.count {
        let class = peek(halves, 16 * CLASSES_START + 4 * lane) % 16;
        if class > 0 {
            let bits = class.max(2) - 1;
            let high = (peek(halves, bit + 16) % (1 << bits)) | (u32::from(class > 1) << bits);
            (room.coder.states.0[lane], present.0[lane]) =
                ((high << 16 | peek(halves, bit)) as i32, -1);
            bit += 16 + bits as usize;
        }
    }
    if room.coder.states.0.iter().any(|&state| state < LOWEST_STATE as i32) {
        return None;
    }
    room.coder.words.truncate(MARGIN);
    room.coder.words.extend(halves.iter().map(|&half| u32::from(half)).chain([0; LANES]));
    room.coder.end = MARGIN + halves.len();
    let lengths = dispatch!(cpu.level, simd => read_tokens(simd, geometry, step == LOSSLESS, &present, tiles, room))?;

    room.raw.clear();
    for lane in (0..tiles.count).filter(|&lane| present.0[lane] != 0) {
        room.raw.push(u16::try_from(room.coder.states.0[lane] - LOWEST_STATE as i32).ok()?);
    }
    let stored =
        (lengths.0.iter().sum::<i32>() as usize).div_ceil(16).saturating_sub(room.raw.len());
    let (start, end) = (bit.div_ceil(16), room.coder.end - MARGIN);
    end.checked_sub(start + stored).filter(|&padding| padding <= 1)?;
    room.raw.extend(&room.halves[start..start + stored]);
    dispatch!(cpu.level, simd => read_values(simd, Readers::new(&room.raw, &lengths), &room.last_ends, tiles));

    for cell in geometry.cells() {
        let means = &mut tiles.values[cell.start].0;
        (1..tiles.count)
            .for_each(|lane| means[lane] = (means[lane] + means[lane - 1]) as i16 as i32);
    }
    Some(step)
}

impl Coder {
    /// Takes a symbol from each lane.
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, tables: &Lanes) -> Lanes {
        let (mut slots, mut symbols, mut ranges) = (Lanes::ZERO, Lanes::ZERO, Lanes::ZERO);
        for lane in vectors::<S>() {
            slots.set::<S>(
                lane,
                (tables.get(simd, lane) << 12) | (self.states.get(simd, lane) & (SLOTS as i32 - 1)),
            );
        }
        look_up(&slots, &mut symbols, &mut ranges);
        // Words are read from the end, so the last lanes take theirs first.
        for lane in vectors::<S>().rev() {
            let state =
                pop::<S>(self.states.get(simd, lane).bitcast(), ranges.get(simd, lane).bitcast());
            self.states.set::<S>(lane, refill(simd, state, &self.words, &mut self.end).bitcast());
        }
        symbols
    }
}

/// Not inlined, so that it stays scalar: gathers are slower than this on most machines.
#[inline(never)]
fn look_up(slots: &Lanes, symbols: &mut Lanes, ranges: &mut Lanes) {
    let (owners, all_ranges) = (&OWNERS[..PADDED_TABLES * SLOTS], &*RANGES);
    for lane in 0..LANES {
        let slot = slots.0[lane] as usize % owners.len();
        let symbol = usize::from(owners[slot]);
        symbols.0[lane] = symbol as i32;
        ranges.0[lane] = all_ranges[(slot / SLOTS * SYMBOLS + symbol) % all_ranges.len()] as i32;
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
    room: &mut Room,
) -> Option<Lanes> {
    let Room { contexts, coder, last_ends, .. } = room;
    let (idle, mut lengths) = (S::i32s::splat(simd, IDLE_TABLE as i32), Lanes::ZERO);
    let mut logs = Lanes([3; LANES]);
    last_ends.clear();
    for cell in geometry.cells() {
        for block in 0..cell.blocks() {
            let (first, mut siblings, mut tables) =
                (cell.start + block * BLOCK_LEN, Lanes::ZERO, Lanes::ZERO);
            if geometry.has_sizes() && !lossless {
                let table = S::i32s::splat(simd, size_table(&cell, block));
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
                        .select(symbols.get(simd, lane) + 2, S::i32s::splat(simd, 3));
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

            for (place, value) in tiles.values[first..][..BLOCK_LEN].iter_mut().enumerate() {
                *value = Lanes::ZERO;
                if place / 8 + place % 8 < contexts.last_end {
                    for lane in vectors::<S>() {
                        tables.set::<S>(lane, contexts.table(simd, place, lane));
                    }
                    *value = coder.take(simd, &tables);
                    for lane in vectors::<S>() {
                        lengths.set::<S>(
                            lane,
                            lengths.get(simd, lane) + bits_of::<S>(value.get(simd, lane)),
                        );
                    }
                }
                *contexts.token(place) = *value;
            }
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
