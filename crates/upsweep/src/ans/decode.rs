//! The CPU's decoder. `decode.wgsl` is its twin.

use fearless_simd::{Bytes, Select, Simd, SimdBase, SimdMask, dispatch};

use super::table::{Table, take_u16};
use super::{LANES, LOWEST_STATE, MOST_VECTORS, PRECISION, ROW_LEN, SLOTS, STREAM_LEN};
use crate::cpu::Cpu;

/// Room on both sides of a stream's words, for all that one row can read.
const MARGIN: usize = ROW_LEN;

const SIDE: usize = 4;

/// For each slot: its symbol, from bit 8 its place among the symbol's slots, and from bit 20 their
/// number.
type Slots = [u32; SLOTS];

#[derive(Default)]
struct Stream {
    states: [u32; LANES],
    /// Widened, between margins.
    words: Vec<u32>,
}

impl Stream {
    fn read(&mut self, payload: &mut &[u8], words: usize) -> Option<()> {
        let states = payload.split_off(..4 * LANES)?.as_chunks().0;
        self.states = std::array::from_fn(|lane| u32::from_le_bytes(states[lane]));
        let stored = &payload.split_off(..(2 * words).next_multiple_of(4))?.as_chunks().0[..words];
        self.words.resize(MARGIN, 0);
        self.words.extend(stored.iter().map(|&word| u32::from(u16::from_le_bytes(word))));
        self.words.extend([0; MARGIN]);
        self.states.iter().all(|state| (LOWEST_STATE..1 << 31).contains(state)).then_some(())
    }
}

/// Fills `block`, or gives `None` if `payload` is not exactly the coded form of so many bytes.
pub(crate) fn decode(cpu: Cpu, mut payload: &[u8], block: &mut [u8]) -> Option<()> {
    let mut slots = [0; SLOTS];
    for (symbol, start, frequency) in Table::read(&mut payload)?.ranges() {
        for (slot, place) in slots[start as usize..].iter_mut().zip(0..frequency) {
            *slot = frequency << 20 | place << 8 | symbol as u32;
        }
    }
    let mut sizes = payload.split_off(..2 * block.len().div_ceil(STREAM_LEN))?;
    payload.split_off(..payload.len() % 4)?;

    // One stream's steps wait for each other, so two are decoded side by side where there are two.
    let mut streams: [Stream; SIDE] = Default::default();
    let (pairs, rest) = block.as_chunks_mut::<{ SIDE * STREAM_LEN }>();
    for pair in pairs {
        for stream in &mut streams {
            stream.read(&mut payload, take_u16(&mut sizes)?)?;
        }
        let mut parts = pair.chunks_mut(STREAM_LEN);
        let outputs = std::array::from_fn(|_| parts.next().unwrap_or_default());
        dispatch!(cpu.level, simd => decode_streams(simd, &slots, streams.each_ref(), outputs))?;
    }
    for output in rest.chunks_mut(STREAM_LEN) {
        streams[0].read(&mut payload, take_u16(&mut sizes)?)?;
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
    let mut ends = words.map(|words| words.len() - MARGIN);
    let mut wanted = streams.map(|stream| stream.states.map(|state| state % SLOTS as u32));
    let mut found = wanted.map(|wanted| wanted.map(|slot| slots[slot as usize]));

    for start in (0..len).step_by(ROW_LEN) {
        let mut rows = blank;
        for _ in 0..4 {
            for stream in 0..N {
                // Words are read from the end, so the last lanes take theirs first.
                for vector in (0..vectors).rev() {
                    let state = states[stream][vector];
                    let slot = S::u32s::from_slice(simd, &found[stream][vector * width..][..width]);
                    rows[stream][vector] = rows[stream][vector] >> 8 | slot << 24;
                    let state =
                        (slot >> 20) * (state >> PRECISION) + (slot >> 8 & (SLOTS as u32 - 1));
                    let low = state.bitcast::<S::i32s>().simd_lt(LOWEST_STATE as i32);
                    ends[stream] -= low.to_bitmask().count_ones() as usize;
                    let next = S::u32s::from_slice(simd, &words[stream][ends[stream]..][..width]);
                    states[stream][vector] = low.select(state << 16 | next.expand(low), state);
                    (states[stream][vector] & (SLOTS as u32 - 1))
                        .store_slice(&mut wanted[stream][vector * width..][..width]);
                }
                let before = stream;
                look_up(slots, &wanted[before], &mut found[before]);
            }
        }
        for stream in 0..N {
            let mut row = [0; LANES];
            for (vector, lanes) in rows[stream].iter().zip(row.chunks_exact_mut(width)) {
                vector.store_slice(lanes);
            }
            let row: [u8; ROW_LEN] = bytemuck::cast(row.map(u32::to_le));
            match outputs[stream][start..].first_chunk_mut() {
                Some(whole) => *whole = row,
                None => outputs[stream][start..].copy_from_slice(&row[..len - start]),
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

/// Gathers are slower than this on most machines, and so is moving lanes through registers.
#[inline(always)]
fn look_up(slots: &Slots, wanted: &[u32; LANES], found: &mut [u32; LANES]) {
    for lane in 0..LANES {
        // SAFETY: x
        unsafe {
            (&raw mut found[lane]).write_volatile(
                *slots.get_unchecked((&raw const wanted[lane]).read_volatile() as usize),
            )
        };
    }
}
