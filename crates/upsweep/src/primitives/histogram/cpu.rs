//! Each thread counts a piece of the input into counters of its own.

use super::layout::Layout;
use crate::Element;
use crate::runtime::cpu::{BLOCK, Cpu};
use crate::runtime::threads::OnThreads;
use crate::types::element::{Bits, Kind, Ordered};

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
    let ranges = layout.pieces(input, BLOCK).into_iter().map_on_threads(piece_range);
    let [low, high] = ranges.into_iter().fold(nothing, |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    (low <= high).then(|| [low, high].map(|key| T::from_order_key(key.into())))
}

/// The counts of each channel in turn.
pub(super) fn count<T: Element>(cpu: Cpu, input: &[T], edges: &[f64], layout: Layout) -> Vec<u64> {
    let slots = (edges.len() - 1) * layout.channels;
    // Pieces are long enough to be worth a set of counters, and short enough for a cancelled call to end soon.
    let most = input.len().div_ceil(rayon::current_num_threads()).clamp(BLOCK, 1 << 27).max(slots);
    let by_value = T::WIDTH == 8 || (T::WIDTH == 16 && input.len() > 4 * BLOCK);
    let guesser = Guesser::new(edges, layout.channels);
    let count_piece = |piece| {
        let mut counts = vec![0_u64; slots];
        if by_value {
            count_by_value(piece, edges, layout, &mut counts);
        } else {
            for row in layout.rows_of(piece).flat_map(|row| row.chunks(BLOCK * layout.channels)) {
                crate::runtime::blocking::checkpoint();
                guesser.count_row::<T>(cpu, row, &mut counts);
            }
        }
        counts
    };
    let add = |mut sums: Vec<u64>, counts: Vec<u64>| {
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        sums
    };
    let pieces = layout.pieces(input, most).into_iter().map_on_threads(count_piece);
    pieces.into_iter().reduce(add).unwrap_or_else(|| vec![0; slots])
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

/// Places samples among the bins with vector arithmetic, as if the bins were even.
struct Guesser<'a> {
    edges: &'a [f64],
    scale: f64,
    /// How far from the middle of an even bin a sample is certain to lie in the real one.
    certain_within: f64,
    /// For each sample of a batch, where the counts of its channel start.
    channel_starts: [u32; BATCH],
}

impl<'a> Guesser<'a> {
    /// Marks a guess that has to be checked against the edges.
    const DOUBTFUL: u32 = 1 << 31;

    fn new(edges: &'a [f64], channels: usize) -> Self {
        let bins = edges.len() - 1;
        let scale = bins as f64 / (edges[bins] - edges[0]);
        // Rounding keeps order, so a sample placed beyond an edge's own place is beyond that edge.
        let errors =
            edges.iter().zip(0..).map(|(edge, even)| (edge - edges[0]) * scale - f64::from(even));
        let worst = errors.map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN);
        let channel_starts = std::array::from_fn(|sample| (sample % channels * bins) as u32);
        Self { edges, scale, certain_within: 0.499_999 - worst, channel_starts }
    }

    #[inline(always)]
    fn guess([low, scale, last, certain_within]: [f64; 4], sample: f64) -> u32 {
        /// Adding this leaves a small number's nearest integer in the low bits of an `f64`.
        const ROUNDER: f64 = (3_u64 << 51) as f64;
        let place = (sample - low) * scale - 0.5;
        let inside = if place > 0.0 { place } else { 0.0 };
        let rounded = if inside < last { inside } else { last } + ROUNDER;
        let certain = (place - (rounded - ROUNDER)).abs() < certain_within;
        u32::from_low_bits(rounded.to_bits()) | if certain { 0 } else { Self::DOUBTFUL }
    }

    fn count_row<T: Element>(&self, cpu: Cpu, row: &[T], counts: &mut [u64]) {
        let mut slots = [0; BATCH];
        for batch in row.chunks(BATCH) {
            cpu.vectorized(
                #[inline(always)]
                || {
                    // Copies, which the compiler knows that no store changes.
                    let even = [
                        self.edges[0],
                        self.scale,
                        (self.edges.len() - 2) as f64,
                        self.certain_within,
                    ];
                    for ((slot, sample), start) in
                        slots.iter_mut().zip(batch).zip(&self.channel_starts)
                    {
                        *slot = Self::guess(even, sample.as_f64()) + start;
                    }
                },
            );
            // Four at a time, since a loop of one takes 45% longer if it spans two cache lines.
            let (groups, rest) = slots[..batch.len()].as_chunks::<4>();
            let mut add = |first: usize, group: &[u32]| {
                for (index, &slot) in (first..).zip(group) {
                    match counts.get_mut(slot as usize) {
                        Some(count) => *count += 1,
                        None => self.count_doubtful(batch[index].as_f64(), index, slot, counts),
                    }
                }
            };
            groups.iter().enumerate().for_each(|(at, group)| add(4 * at, group));
            add(batch.len() - rest.len(), rest);
        }
    }

    #[cold]
    fn count_doubtful(&self, sample: f64, index: usize, slot: u32, counts: &mut [u64]) {
        let start = self.channel_starts[index];
        if let Some(bin) = self.check((slot - Self::DOUBTFUL - start) as usize, sample) {
            counts[start as usize + bin] += 1;
        }
    }

    fn check(&self, guess: usize, sample: f64) -> Option<usize> {
        // A sample on an edge is as likely to have been rounded into the bin below.
        let holds = |&bin: &usize| matches!(self.edges[bin..], [low, high, ..] if low <= sample && sample < high);
        [guess, guess + 1].into_iter().find(holds).or_else(|| search(self.edges, sample))
    }
}

fn search(edges: &[f64], sample: f64) -> Option<usize> {
    let (&high, lower_edges) = edges.split_last()?;
    let inside = edges[0] <= sample && sample <= high;
    inside.then(|| lower_edges.partition_point(|&edge| edge <= sample) - 1)
}
