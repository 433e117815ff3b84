//! The CPU's decoder. `decode.wesl` is its twin.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::slots::{Slots, pop_slot};
use super::step::refill;
use super::stream::Stream;
use super::table::{Table, take_u16};
use super::{LANES, MOST_VECTORS, ROW_LEN, STREAM_LEN};
use crate::runtime::cpu::Cpu;

/// One stream's steps wait for each other, so this many are decoded side by side.
const SIDE: usize = 2;

/// Fills `block`, or gives `None` if `payload` is not exactly the coded form of so many bytes.
pub(crate) fn decode(cpu: Cpu, mut payload: &[u8], block: &mut [u8]) -> Option<()> {
    let slots = Slots::new(cpu, &Table::read(&mut payload)?);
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
        dispatch!(cpu.level, simd => decode_streams(simd, &slots, streams.each_mut(), outputs))?;
    }
    for output in rest.chunks_mut(STREAM_LEN) {
        streams[0].read(cpu, &mut payload, take_u16(&mut sizes)?)?;
        dispatch!(cpu.level, simd => decode_streams(simd, &slots, [&mut streams[0]], [output]))?;
    }
    payload.is_empty().then_some(())
}

/// The outputs have the same length.
#[inline(always)]
fn decode_streams<S: Simd, const N: usize>(
    simd: S,
    slots: &Slots,
    streams: [&mut Stream; N],
    outputs: [&mut [u8]; N],
) -> Option<()> {
    let (vectors, len) = (LANES / S::u32s::LEN, outputs[0].len());
    let blank = [[S::u32s::splat(simd, 0); MOST_VECTORS]; N];
    let (mut states, mut ends) = (blank, [0; N]);
    for stream in 0..N {
        (states[stream], ends[stream]) = streams[stream].position(simd);
    }
    let words: [&[u32]; N] = std::array::from_fn(|stream| streams[stream].words());

    for start in (0..len).step_by(ROW_LEN) {
        let mut rows = blank;
        for _ in 0..4 {
            // A step is one long chain. Taken a stage at a time, the chains overlap.
            let found = slots.look_up(simd, &states);
            for stream in 0..N {
                for vector in 0..vectors {
                    let (state, slot) = (states[stream][vector], found[stream][vector]);
                    rows[stream][vector] = rows[stream][vector] >> 8 | slot << 24;
                    states[stream][vector] = pop_slot::<S>(state, slot);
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
            Stream::check_end(ends[stream])?;
        }
    }
    for stream in 0..N {
        streams[stream].move_to::<S>(&states[stream], ends[stream]);
    }
    streams.iter().all(|stream| stream.is_finished()).then_some(())
}

#[inline(always)]
fn store_row<S: Simd>(vectors: &[S::u32s; MOST_VECTORS], row: &mut [u8; ROW_LEN]) {
    for (&words, bytes) in vectors.iter().zip(row.chunks_exact_mut(S::u8s::LEN)) {
        let words = if cfg!(target_endian = "big") { words.swap_bytes() } else { words };
        words.bitcast::<S::u8s>().store_slice(bytes);
    }
}
