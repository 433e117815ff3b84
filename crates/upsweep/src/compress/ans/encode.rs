//! The CPU's encoder. `encode.wesl` is its twin.

use fearless_simd::{Bytes, Simd, SimdBase, dispatch};

use super::planes::{Planes, are_fast};
use super::step::{push_all, range};
use super::stream::write_stream;
use super::table::{Counts, Table, count};
use super::{LANES, LOWEST_STATE, MOST_VECTORS, ROW_LEN, STREAM_LEN, SYMBOLS};
use crate::runtime::cpu::Cpu;

pub(crate) enum Outcome {
    Coded,
    /// Nothing was written: all bytes are this one.
    Constant(u8),
    /// Nothing was written: coding could only make it longer.
    Flat,
}

/// Appends the coded form of a block, which is not empty, as whole words.
pub(crate) fn encode(cpu: Cpu, block: &[u8], may_be_coarse: bool, output: &mut Vec<u8>) -> Outcome {
    let counts = count(block);
    let commonest =
        (0..=u8::MAX).rev().max_by_key(|&symbol| counts[usize::from(symbol)]).unwrap_or(0);
    if counts[usize::from(commonest)] as usize == block.len() {
        return Outcome::Constant(commonest);
    }
    if is_flat(&counts, block.len()) {
        return Outcome::Flat;
    }
    let table =
        if may_be_coarse { Table::coarse_if_cheap(&counts) } else { Table::from_counts(&counts) };
    let mut entries = [0; SYMBOLS];
    for (symbol, start, frequency) in table.ranges() {
        entries[symbol] = range(start, frequency);
    }
    let planes = Planes::new(&entries);

    table.write(output);
    let sizes_at = output.len();
    output.resize((sizes_at + 2 * super::stream_count(block.len())).next_multiple_of(4), 0);
    // A step stores whole vectors, so there is room past the most words that a stream can have.
    let mut words = vec![0; block.len().min(STREAM_LEN) + ROW_LEN + LANES];
    for (stream, size_at) in block.chunks(STREAM_LEN).zip((sizes_at..).step_by(2)) {
        let (states, used) = dispatch!(cpu.level, simd => encode_stream(simd, stream, commonest, &entries, &planes, &mut words));
        output[size_at..][..2].copy_from_slice(&(used as u16).to_le_bytes());
        write_stream(&states, &words[..used], output);
    }
    Outcome::Coded
}

/// Collision entropy is a floor under entropy. Within 1/32 of that of noise, it leaves less to gain
/// than the table and the states cost.
fn is_flat(counts: &Counts, len: usize) -> bool {
    let collisions: u64 = counts.iter().map(|&count| u64::from(count).pow(2)).sum();
    collisions * SYMBOLS as u64 * 32 <= (len as u64).pow(2) * 33
}

/// Returns the final states and the number of words. The last row is filled with `padding`.
#[inline(always)]
fn encode_stream<S: Simd>(
    simd: S,
    stream: &[u8],
    padding: u8,
    entries: &[u32; SYMBOLS],
    planes: &Planes,
    words: &mut [u32],
) -> ([u32; LANES], usize) {
    let width = S::u32s::LEN;
    let (rows, rest) = stream.as_chunks::<ROW_LEN>();
    let mut last_row = [padding; ROW_LEN];
    last_row[..rest.len()].copy_from_slice(rest);

    let mut states = [S::u32s::splat(simd, LOWEST_STATE); MOST_VECTORS];
    let mut used = 0;
    let mut steps = [[0; LANES]; 4];
    for row in rows.iter().chain((!rest.is_empty()).then_some(&last_row)).rev() {
        for first in (0..if are_fast::<S>() { LANES } else { 0 }).step_by(width) {
            let bytes = S::u8s::from_slice(simd, &row[4 * first..][..4 * width]);
            for (step, found) in steps.iter_mut().zip(planes.look_up(simd, bytes.bitcast())) {
                found.store_slice(&mut step[first..][..width]);
            }
        }
        for place in (0..4).rev() {
            let mut step = steps[place];
            if !are_fast::<S>() {
                for (ranges, bytes) in step.chunks_exact_mut(width).zip(row.chunks_exact(4 * width))
                {
                    S::u32s::from_fn(simd, |lane| entries[usize::from(bytes[4 * lane + place])])
                        .store_slice(ranges);
                }
            }
            push_all(simd, &mut states, &step, words, &mut used);
        }
    }
    (std::array::from_fn(|lane| states[lane / width][lane % width]), used)
}
