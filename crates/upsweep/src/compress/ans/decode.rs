//! The CPU's decoder. `decode.wesl` is its twin.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::planes::{SlotPlanes, are_fast};
use super::step::refill;
use super::table::{Table, take_u16};
use super::{LANES, LOWEST_STATE, MOST_VECTORS, PRECISION, ROW_LEN, SLOTS, STREAM_LEN};
use crate::runtime::cpu::Cpu;

/// Padding on both sides of a stream's words, for all that one row can read.
const MARGIN: usize = ROW_LEN;

/// One stream's steps wait for each other, so this many are decoded side by side.
const SIDE: usize = 2;

/// For each slot: its symbol, from bit 8 the symbol's frequency, and from bit 20 the slot's place among
/// the symbol's.
struct Slots {
    entries: [u32; SLOTS],
    planes: SlotPlanes,
}

impl Slots {
    #[inline(always)]
    fn look_up<S: Simd, const N: usize>(
        &self,
        simd: S,
        states: &[[S::u32s; MOST_VECTORS]; N],
    ) -> [[S::u32s; MOST_VECTORS]; N] {
        let mut found = [[S::u32s::splat(simd, 0); MOST_VECTORS]; N];
        if are_fast::<S>() && N.is_multiple_of(2) {
            for pair in 0..N / 2 {
                let (one, other) = (2 * pair, 2 * pair + 1);
                let four = [states[one][0], states[one][1], states[other][0], states[other][1]];
                [found[one][0], found[one][1], found[other][0], found[other][1]] =
                    self.planes.look_up(simd, four);
            }
            return found;
        }
        for stream in 0..N {
            for vector in 0..LANES / S::u32s::LEN {
                // Gathers are no faster than this, and on many machines slower.
                let state = states[stream][vector];
                found[stream][vector] =
                    S::u32s::from_fn(simd, |lane| self.entries[state[lane] as usize % SLOTS]);
            }
        }
        found
    }
}

#[derive(Default)]
struct Stream {
    states: [u32; LANES],
    /// Widened, between margins.
    words: Vec<u32>,
    len: usize,
}

impl Stream {
    fn read(&mut self, cpu: Cpu, payload: &mut &[u8], words: usize) -> Option<()> {
        let states = payload.split_off(..4 * LANES)?.as_chunks().0;
        self.states = std::array::from_fn(|lane| u32::from_le_bytes(states[lane]));
        let stored = &payload.split_off(..(2 * words).next_multiple_of(4))?.as_chunks().0[..words];
        self.words.resize(self.words.len().max(words + 2 * MARGIN), 0);
        self.len = words;
        cpu.vectorized(
            #[inline(always)]
            || {
                for (wide, &word) in self.words[MARGIN..].iter_mut().zip(stored) {
                    *wide = u16::from_le_bytes(word).into();
                }
            },
        );
        self.states.iter().all(|state| (LOWEST_STATE..1 << 31).contains(state)).then_some(())
    }
}

/// Fills `block`, or gives `None` if `payload` is not exactly the coded form of so many bytes.
pub(crate) fn decode(cpu: Cpu, mut payload: &[u8], block: &mut [u8]) -> Option<()> {
    let (table, mut entries) = (Table::read(&mut payload)?, [0; SLOTS]);
    for (symbol, start, frequency) in table.ranges() {
        for (entry, place) in entries[start as usize..].iter_mut().zip(0..frequency) {
            *entry = place << 20 | frequency << 8 | symbol as u32;
        }
    }
    let planes =
        SlotPlanes::new(table.ranges().map(|(_, start, _)| (start, entries[start as usize])));
    let slots = Slots { entries, planes };
    let mut sizes = payload.split_off(..2 * super::stream_count(block.len()))?;
    payload.split_off(..payload.len() % 4)?;

    let mut streams: [Stream; SIDE] = Default::default();
    let (groups, rest) = block.as_chunks_mut::<{ SIDE * STREAM_LEN }>();
    for group in groups {
        for stream in &mut streams {
            stream.read(cpu, &mut payload, take_u16(&mut sizes)?)?;
        }
        let mut parts = group.chunks_mut(STREAM_LEN);
        let outputs = std::array::from_fn(|_| parts.next().unwrap_or_default());
        dispatch!(cpu.level, simd => decode_streams(simd, &slots, streams.each_ref(), outputs))?;
    }
    for output in rest.chunks_mut(STREAM_LEN) {
        streams[0].read(cpu, &mut payload, take_u16(&mut sizes)?)?;
        dispatch!(cpu.level, simd => decode_streams(simd, &slots, [&streams[0]], [output]))?;
    }
    payload.is_empty().then_some(())
}

/// The outputs have the same length.
#[inline(always)]
fn decode_streams<S: Simd, const N: usize>(
    simd: S,
    slots: &Slots,
    streams: [&Stream; N],
    outputs: [&mut [u8]; N],
) -> Option<()> {
    let (width, vectors, len) = (S::u32s::LEN, LANES / S::u32s::LEN, outputs[0].len());
    let blank = [[S::u32s::splat(simd, 0); MOST_VECTORS]; N];
    let mut states = blank;
    for (states, stream) in states.iter_mut().zip(streams) {
        for (state, lanes) in states.iter_mut().zip(stream.states.chunks_exact(width)) {
            *state = S::u32s::from_slice(simd, lanes);
        }
    }
    let words = streams.map(|stream| &stream.words[..]);
    let mut ends = streams.map(|stream| MARGIN + stream.len);

    for start in (0..len).step_by(ROW_LEN) {
        let mut rows = blank;
        for _ in 0..4 {
            // A step is one long chain. Taken a stage at a time, the chains overlap.
            let found = slots.look_up(simd, &states);
            for stream in 0..N {
                for vector in 0..vectors {
                    let (state, slot) = (states[stream][vector], found[stream][vector]);
                    rows[stream][vector] = rows[stream][vector] >> 8 | slot << 24;
                    states[stream][vector] =
                        (slot >> 8 & (SLOTS as u32 - 1)) * (state >> PRECISION) + (slot >> 20);
                }
            }
            for stream in 0..N {
                // Words are read from the end, so the last lanes take theirs first.
                for state in states[stream][..vectors].iter_mut().rev() {
                    *state = refill(simd, *state, words[stream], &mut ends[stream]);
                }
            }
        }
        for stream in 0..N {
            match outputs[stream][start..].first_chunk_mut() {
                Some(whole) => store_row::<S>(&rows[stream], whole),
                None => {
                    let mut last = [0; ROW_LEN];
                    store_row::<S>(&rows[stream], &mut last);
                    outputs[stream][start..].copy_from_slice(&last[..len - start]);
                }
            }
            if ends[stream] < MARGIN {
                return None;
            }
        }
    }
    let mut lanes =
        states.iter().flat_map(|states| &states[..vectors]).flat_map(SimdBase::as_slice);
    (ends == [MARGIN; N] && lanes.all(|&state| state == LOWEST_STATE)).then_some(())
}

#[inline(always)]
fn store_row<S: Simd>(vectors: &[S::u32s; MOST_VECTORS], row: &mut [u8; ROW_LEN]) {
    for (&words, bytes) in vectors.iter().zip(row.chunks_exact_mut(S::u8s::LEN)) {
        let words = if cfg!(target_endian = "big") { words.swap_bytes() } else { words };
        words.bitcast::<S::u8s>().store_slice(bytes);
    }
}
