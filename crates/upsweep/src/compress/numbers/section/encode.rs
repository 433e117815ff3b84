//! The CPU's encoder of sections. `encode_sections.wesl` is its twin.

use fearless_simd::prelude::*;

use super::{
    CHUNK_BITS, COMMON, ESCAPE, MOST_STREAMS, Tokens, per_lane, raw_bits, row_len, stream_len,
    table_of, weight_of,
};
use crate::compress::ans::step::{push_all, push_raw, range};
use crate::compress::ans::{
    Counts, LANES, LOWEST_STATE, MOST_VECTORS, PRECISION, SYMBOLS, Table, count, write_stream,
};
use crate::compress::numbers::bits::Bits;
use crate::runtime::cpu::Cpu;

/// A section has a stream for each so many bytes, so that the states cost it 1.6% at most.
pub(crate) const BYTES_PER_STREAM: u32 = 6144;

/// What the lanes code in one step.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Step {
    ranges: [u32; LANES],
    raw_bits: [u32; LANES],
    low: [u32; LANES],
    high: [u32; LANES],
}

/// Appends a section, as whole words.
pub fn encode<T: Bits>(cpu: Cpu, tokens: Tokens<T>, mut numbers: Vec<T>, output: &mut Vec<u8>) {
    numbers.resize(numbers.len().next_multiple_of(row_len::<T>()), tokens.centre);
    let mut symbols = vec![0; numbers.len()];
    cpu.vectorized(
        #[inline(always)]
        || {
            for (number, symbol) in numbers.iter_mut().zip(&mut symbols) {
                (*symbol, *number) = split(tokens, *number);
            }
        },
    );
    let counts = count(&symbols);
    let bits_of = |token: usize| raw_bits(token as u32, tokens.mantissa, T::WIDTH);
    let mut weights = counts.map(weight_of);
    // rANS cannot give a token every slot.
    if let Some(only) = counts.iter().position(|&count| count as usize == symbols.len()) {
        weights[only ^ 1] = u8::from(only != 0);
    }
    let table = table_of(&weights);
    let streams = table.as_ref().map_or(0, |table| stream_count(table, &counts, bits_of));
    output.extend([streams as u8, tokens.mantissa as u8, 0, 0]);
    output.extend(
        [tokens.centre, tokens.common].iter().flat_map(|number| number.wide().to_le_bytes()),
    );
    let Some(table) = table else { return };

    table.write_bitmap(output);
    output.extend(weights.iter().filter(|&&weight| weight > 0));
    output.resize(output.len().next_multiple_of(4), 0);
    let sizes_at = output.len();
    output.resize(sizes_at + 4 * streams, 0);

    let mut ranges = [0; SYMBOLS];
    table.ranges().for_each(|(token, start, frequency)| ranges[token] = range(start, frequency));
    let share = stream_len::<T>(numbers.len(), streams);
    let mut words = vec![0; share * (PRECISION + 1 + T::WIDTH) as usize / 16 + 2 * LANES];
    for stream in 0..streams {
        let part = (stream * share).min(numbers.len())..((stream + 1) * share).min(numbers.len());
        let (symbols, raw) = (&symbols[part.clone()], &numbers[part]);
        let (mut states, mut used) = ([LOWEST_STATE; LANES], 0);
        let mut steps = [Step::default(); 16];
        let batches = symbols.chunks(steps.len() * LANES).zip(raw.chunks(steps.len() * LANES));
        for (symbols, raw) in batches.rev() {
            let steps = &mut steps[..symbols.len() / LANES];
            cpu.vectorized(
                #[inline(always)]
                || deal(symbols, raw, tokens.mantissa, &ranges, steps),
            );
            push_steps(cpu, steps, &mut states, &mut words, &mut used);
        }
        output[sizes_at + 4 * stream..][..4].copy_from_slice(&(used as u32).to_le_bytes());
        write_stream(&states, &words[..used], output);
    }
}

/// A number's token, and its distance from the centre, whose low bits are the raw ones.
#[inline(always)]
fn split<T: Bits>(Tokens { centre, common, mantissa }: Tokens<T>, number: T) -> (u8, T) {
    let distance = number.minus(centre);
    let magnitude = distance.magnitude();
    let bits = magnitude.bit_length().max(mantissa + 1) - (mantissa + 1);
    let top = (bits << mantissa) + (magnitude >> bits).wide() as u32;
    let token = (2 * top + u32::from(distance >= T::SIGN)).min(ESCAPE);
    let is_common = (number == common) & (common != centre);
    (if is_common { COMMON } else { token } as u8, distance)
}

/// A power of two, so that the streams of a whole block are equally long.
fn stream_count(table: &Table, counts: &Counts, bits_of: impl Fn(usize) -> u32) -> usize {
    let raw: u32 = table.ranges().map(|(token, ..)| counts[token] * bits_of(token)).sum();
    let bytes = (table.cost(counts) + 256 * raw) / (8 * 256);
    MOST_STREAMS.min(1 << (bytes / BYTES_PER_STREAM).max(1).ilog2())
}

/// Gives each lane the numbers of its words, one for each step.
#[inline(always)]
fn deal<T: Bits>(
    symbols: &[u8],
    raw: &[T],
    mantissa: u32,
    ranges: &[u32; SYMBOLS],
    steps: &mut [Step],
) {
    let rows = symbols.chunks_exact(row_len::<T>()).zip(raw.chunks_exact(row_len::<T>()));
    for ((symbols, raw), steps) in rows.zip(steps.chunks_exact_mut(per_lane::<T>())) {
        for (place, step) in steps.iter_mut().enumerate() {
            for lane in 0..LANES {
                step.ranges[lane] = ranges[usize::from(symbols[lane * per_lane::<T>() + place])];
            }
            for lane in 0..LANES {
                let at = lane * per_lane::<T>() + place;
                step.raw_bits[lane] = raw_bits(symbols[at].into(), mantissa, T::WIDTH);
                (step.low[lane], step.high[lane]) =
                    (raw[at].wide() as u32, (raw[at].wide() >> 32) as u32);
            }
        }
    }
}

/// Codes the steps from the last to the first.
fn push_steps(
    cpu: Cpu,
    steps: &[Step],
    states: &mut [u32; LANES],
    words: &mut [u32],
    used: &mut usize,
) {
    fearless_simd::dispatch!(cpu.level, simd => push_steps_with(simd, steps, states, words, used));
}

#[inline(always)]
fn push_steps_with<S: Simd>(
    simd: S,
    steps: &[Step],
    stored: &mut [u32; LANES],
    words: &mut [u32],
    used: &mut usize,
) {
    let (width, mut count) = (S::u32s::LEN, *used);
    let mut states = [S::u32s::splat(simd, 0); MOST_VECTORS];
    for (state, lanes) in states.iter_mut().zip(stored.chunks_exact(width)) {
        *state = S::u32s::from_slice(simd, lanes);
    }
    for step in steps.iter().rev() {
        let most = step.raw_bits.iter().fold(0, |most, &bits| most.max(bits));
        for chunk in (0..most.div_ceil(CHUNK_BITS)).rev() {
            let first = chunk * CHUNK_BITS;
            for (state, lane) in states.iter_mut().zip((0..LANES).step_by(width)) {
                let [all, low, high] = [&step.raw_bits, &step.low, &step.high];
                let all = S::u32s::from_slice(simd, &all[lane..][..width]);
                let low = S::u32s::from_slice(simd, &low[lane..][..width]);
                let high = S::u32s::from_slice(simd, &high[lane..][..width]);
                let raw = if first < 32 {
                    low >> first | high << 1 << (31 - first)
                } else {
                    high >> (first - 32)
                };
                let bits = (all.max(first) - first).min(CHUNK_BITS);
                *state = push_raw(simd, *state, raw, bits, words, &mut count);
            }
        }
        push_all(simd, &mut states, &step.ranges, words, &mut count);
    }
    for (state, lanes) in states.iter().zip(stored.chunks_exact_mut(width)) {
        state.store_slice(lanes);
    }
    *used = count;
}
