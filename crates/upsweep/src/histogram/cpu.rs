//! Each thread counts a piece of the input into counters of its own.

use rayon::prelude::*;

use super::layout::Layout;
use crate::Element;
use crate::cpu::{BLOCK, Cpu};
use crate::element::{Bits, Kind, Scalar};

/// Samples whose bins are guessed at a time: a multiple of every channel count.
const BATCH: usize = 384;

/// The lowest and highest finite samples.
pub(super) fn finite_range<T: Element>(cpu: Cpu, input: &[T], layout: Layout) -> Option<[T; 2]> {
    let nothing = [T::Bits::HIGHEST, T::Bits::LOWEST];
    let [below, above] = [T::LOWEST, T::HIGHEST].map(T::order_key);
    let piece_range = |piece| {
        cpu.vectorized(
            #[inline(always)]
            || {
                let [mut low, mut high] = nothing;
                for row in layout.rows_of::<T>(piece) {
                    for sample in row {
                        let key = sample.order_key();
                        let finite = T::KIND != Kind::Float || (below < key) & (key < above);
                        low = low.min(if finite { key } else { nothing[0] });
                        high = high.max(if finite { key } else { nothing[1] });
                    }
                }
                [low, high]
            },
        )
    };
    let ranges = layout.pieces(input, BLOCK).into_par_iter().map(piece_range);
    let [low, high] = ranges.reduce(|| nothing, |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    (low <= high).then(|| [low, high].map(|key| T::from_order_key(key.into())))
}

/// The counts of each channel in turn.
pub(super) fn count<T: Element>(cpu: Cpu, input: &[T], edges: &[f64], layout: Layout) -> Vec<u64> {
    let slots = (edges.len() - 1) * layout.channels;
    // Pieces are long enough to be worth a set of counters.
    let most = input.len().div_ceil(rayon::current_num_threads()).max(BLOCK).max(slots);
    let by_value = T::WIDTH == 8 || (T::WIDTH == 16 && input.len() > 4 * BLOCK);
    let count_piece = |mut counts: Vec<u64>, piece| {
        if by_value {
            count_by_value(piece, edges, layout, &mut counts);
        } else {
            layout.rows_of(piece).for_each(|row| count_row::<T>(cpu, row, edges, &mut counts));
        }
        counts
    };
    let add = |mut sums: Vec<u64>, counts: Vec<u64>| {
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        sums
    };
    let pieces = layout.pieces(input, most).into_par_iter();
    pieces.fold(|| vec![0; slots], count_piece).reduce_with(add).unwrap_or_else(|| vec![0; slots])
}

/// Counts each value of a narrow type, and only then finds the values' bins.
fn count_by_value<T: Element>(piece: &[T], edges: &[f64], layout: Layout, counts: &mut [u64]) {
    // Neighbours use different tables, so that equal ones do not wait on each other's counter.
    let (tallies, tables) = match layout.channels {
        3 => (tally::<T, 3>(piece, layout), 3),
        _ => (tally::<T, 4>(piece, layout), 4),
    };
    let bins = edges.len() - 1;
    for (key, tallies) in (0..).zip(tallies.chunks(tables)) {
        if let Some(bin) = search(edges, T::from_order_key(key).as_f64()) {
            for (table, tally) in tallies.iter().enumerate() {
                counts[table % layout.channels * bins + bin] += tally;
            }
        }
    }
}

fn tally<T: Element, const TABLES: usize>(piece: &[T], layout: Layout) -> Vec<u64> {
    let mut tallies = vec![[0; TABLES]; 1 << T::WIDTH.min(16)];
    for row in layout.rows_of(piece) {
        let (groups, rest) = row.as_chunks::<TABLES>();
        let mut add = |group: &[T]| {
            for (table, sample) in group.iter().enumerate() {
                tallies[sample.order_key().into() as usize][table] += 1;
            }
        };
        groups.iter().for_each(|group| add(group));
        add(rest);
    }
    tallies.into_flattened()
}

/// Guesses bins with vector arithmetic, as if they were even, and checks each against its edges.
fn count_row<T: Element>(cpu: Cpu, row: &[T], edges: &[f64], counts: &mut [u64]) {
    /// Adding this leaves a small number's nearest integer in the low bits of an `f64`.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    let bins = edges.len() - 1;
    let (low, last) = (edges[0], (bins - 1) as f64);
    let scale = bins as f64 / (edges[bins] - low);
    let mut guesses = [0_u32; BATCH];
    for batch in row.chunks(BATCH) {
        cpu.vectorized(
            #[inline(always)]
            || {
                for (guess, sample) in guesses.iter_mut().zip(batch) {
                    let place = (sample.as_f64() - low) * scale - 0.499_999;
                    let place = if place > 0.0 { place } else { 0.0 };
                    let place = if place < last { place } else { last };
                    *guess = u32::truncate((place + ROUNDER).to_bits());
                }
            },
        );
        let mut channel_start = 0;
        for (&guess, sample) in guesses.iter().zip(batch) {
            let (guess, sample) = (guess as usize, sample.as_f64());
            if edges[guess] <= sample && sample < edges[guess + 1] {
                counts[channel_start + guess] += 1;
            } else if let Some(bin) = search(edges, sample) {
                counts[channel_start + bin] += 1;
            }
            channel_start = if channel_start + bins == counts.len() { 0 } else { channel_start + bins };
        }
    }
}

fn search(edges: &[f64], sample: f64) -> Option<usize> {
    let (&high, lower_edges) = edges.split_last()?;
    let inside = edges[0] <= sample && sample <= high;
    inside.then(|| lower_edges.partition_point(|&edge| edge <= sample) - 1)
}
