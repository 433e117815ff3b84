//! The CPU's decoder of sections. `decode_section.wesl` is its twin.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::{
    CHUNK_BITS, COMMON, ESCAPE, FINE_MANTISSA, MOST_STREAMS, Tokens, per_lane, raw_bits, row_len,
    stream_len, table_of,
};
use crate::compress::ans::step::refill;
use crate::compress::ans::{LANES, MOST_VECTORS, SYMBOLS, Slots, Stream, pop_slot, present_in};
use crate::compress::numbers::bits::Bits;
use crate::compress::numbers::model::{take, take_number};
use crate::runtime::cpu::Cpu;

/// The steps that are decoded before their numbers are put together, while they are in the nearest cache.
const BATCH: usize = 16;

/// What the lanes decode in one step.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Step {
    tokens: [u32; LANES],
    low: [u32; LANES],
    high: [u32; LANES],
}

/// What decoding a step needs, whatever the type is.
struct Code {
    slots: Slots,
    mantissa: u32,
    width: u32,
}

/// Takes a section off the front of `payload`, if a valid one is there. It fills `numbers`, which are whole rows.
pub fn decode<T: Bits>(cpu: Cpu, payload: &mut &[u8], numbers: &mut [T]) -> Option<()> {
    let [streams, mantissa, 0, 0] = take(payload)? else { return None };
    let (streams, mantissa) = (usize::from(streams), u32::from(mantissa));
    let tokens = Tokens { centre: take_number(payload)?, common: take_number(payload)?, mantissa };
    if streams > MOST_STREAMS || !(1..=FINE_MANTISSA).contains(&mantissa) {
        return None;
    } else if streams == 0 {
        numbers.fill(tokens.centre);
        return Some(());
    }
    let code =
        Code { slots: read_table(cpu, payload, mantissa, T::WIDTH)?, mantissa, width: T::WIDTH };
    let sizes = payload.split_off(..4 * streams)?.as_chunks().0;

    let mut parts = numbers.chunks_mut(stream_len::<T>(numbers.len(), streams));
    let mut readers: [Stream; 2] = Default::default();
    let mut steps = [[Step::default(); BATCH]; 2];
    // One stream's steps wait for each other, so two go side by side for as long as both last.
    for sizes in sizes.chunks(2) {
        let mut outputs: [&mut [T]; 2] = Default::default();
        for (side, &size) in sizes.iter().enumerate() {
            readers[side].read(cpu, payload, u32::from_le_bytes(size) as usize)?;
            outputs[side] = parts.next().unwrap_or_default();
        }
        while !outputs[0].is_empty() {
            let sides = if outputs[1].is_empty() { 1 } else { 2 };
            let count = BATCH.min(outputs[sides - 1].len() / LANES);
            pop_steps(cpu, &code, &mut readers[..sides], &mut steps, count)?;
            for side in 0..sides {
                let output = outputs[side].split_off_mut(..count * LANES)?;
                cpu.vectorized(
                    #[inline(always)]
                    || join_all(tokens, &steps[side], output),
                );
            }
        }
        readers[..sizes.len()].iter().all(Stream::is_finished).then_some(())?;
    }
    Some(())
}

fn read_table(cpu: Cpu, payload: &mut &[u8], mantissa: u32, width: u32) -> Option<Slots> {
    let (bitmap, mut weights) = (take(payload)?, [0; SYMBOLS]);
    let stored = payload.split_off(..present_in(&bitmap).count().next_multiple_of(4))?;
    for (token, &weight) in present_in(&bitmap).zip(stored) {
        let fits = token as u32 == ESCAPE || raw_bits(token as u32, mantissa, width) < width;
        weights[token] = Some(weight).filter(|&weight| weight > 0 && fits)?;
    }
    Some(Slots::new(cpu, &table_of(&weights)?))
}

fn pop_steps(
    cpu: Cpu,
    code: &Code,
    readers: &mut [Stream],
    steps: &mut [[Step; BATCH]; 2],
    count: usize,
) -> Option<()> {
    match readers {
        [one] => dispatch!(cpu.level, simd => pop_steps_with(simd, code, [one], steps, count)),
        [one, other] => {
            dispatch!(cpu.level, simd => pop_steps_with(simd, code, [one, other], steps, count))
        }
        _ => None,
    }
}

#[inline(always)]
fn pop_steps_with<S: Simd, const N: usize>(
    simd: S,
    code: &Code,
    readers: [&mut Stream; N],
    steps: &mut [[Step; BATCH]; 2],
    count: usize,
) -> Option<()> {
    let (width, vectors, zero) = (S::u32s::LEN, LANES / S::u32s::LEN, S::u32s::splat(simd, 0));
    let blank = [[zero; MOST_VECTORS]; N];
    let (mut states, mut ends) = (blank, [0; N]);
    for side in 0..N {
        (states[side], ends[side]) = readers[side].position(simd);
    }
    let words: [&[u32]; N] = std::array::from_fn(|side| readers[side].words());

    #[expect(clippy::needless_range_loop, reason = "it indexes each side's steps, not the sides")]
    for at in 0..count.min(BATCH) {
        let found = code.slots.look_up(simd, &states);
        let (mut left, mut low, mut high, mut any) = (blank, blank, blank, zero);
        for side in 0..N {
            for vector in (0..vectors).rev() {
                let token = found[side][vector] & 0xff;
                token.store_slice(&mut steps[side][at].tokens[vector * width..][..width]);
                let plain = (token >> (code.mantissa + 1)).max(1) - 1;
                let special = token.simd_eq(ESCAPE).select(zero + code.width, zero);
                left[side][vector] =
                    token.bitcast::<S::i32s>().simd_lt(ESCAPE as i32).select(plain, special);
                any |= left[side][vector];
                let popped = pop_slot::<S>(states[side][vector], found[side][vector]);
                states[side][vector] = refill(simd, popped, words[side], &mut ends[side]);
            }
        }
        let mut first = 0;
        while !any.simd_eq(0).all_true() {
            any = zero;
            for side in 0..N {
                for vector in (0..vectors).rev() {
                    let (state, bits) = (states[side][vector], left[side][vector].min(CHUNK_BITS));
                    let popped = state >> bits;
                    let raw = state - (popped << bits);
                    if first < 32 {
                        low[side][vector] |= raw << first;
                    }
                    if first + CHUNK_BITS > 32 {
                        high[side][vector] |=
                            if first < 32 { raw >> (32 - first) } else { raw << (first - 32) };
                    }
                    left[side][vector] -= bits;
                    any |= left[side][vector];
                    states[side][vector] = refill(simd, popped, words[side], &mut ends[side]);
                }
            }
            first += CHUNK_BITS;
        }
        for side in 0..N {
            for vector in 0..vectors {
                low[side][vector].store_slice(&mut steps[side][at].low[vector * width..][..width]);
                high[side][vector]
                    .store_slice(&mut steps[side][at].high[vector * width..][..width]);
            }
            Stream::check_end(ends[side])?;
        }
    }
    for side in 0..N {
        readers[side].move_to::<S>(&states[side], ends[side]);
    }
    Some(())
}

#[inline(always)]
fn join_all<T: Bits>(tokens: Tokens<T>, steps: &[Step], output: &mut [T]) {
    for (row, steps) in
        output.chunks_exact_mut(row_len::<T>()).zip(steps.chunks_exact(per_lane::<T>()))
    {
        for (lane, word) in row.chunks_exact_mut(per_lane::<T>()).enumerate() {
            for (number, step) in word.iter_mut().zip(steps) {
                *number = join(tokens, step.tokens[lane], step.low[lane], step.high[lane]);
            }
        }
    }
}

#[inline(always)]
fn join<T: Bits>(
    Tokens { centre, common, mantissa }: Tokens<T>,
    token: u32,
    low: u32,
    high: u32,
) -> T {
    let bits = (token >> 1 >> mantissa).max(1) - 1;
    let top = ((token >> 1) - (bits << mantissa)) ^ (token & 1).wrapping_neg();
    // Narrow numbers stay in lanes of 32 bits until the end, since few vector units shift narrower lanes one by one.
    let distance = if T::WIDTH == 64 {
        let raw = u64::from(high) << 32 | u64::from(low);
        let signed = (top as i32 as u64).wrapping_shl(bits) | raw;
        T::of(if token == ESCAPE { raw } else { signed })
    } else {
        let signed = top.wrapping_shl(bits) | low;
        T::of(if token == ESCAPE { low } else { signed }.into())
    };
    if token == COMMON { common } else { centre.plus(distance) }
}
