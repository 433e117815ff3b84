//! Each thread counts a piece of the input into counters of its own.

use super::finder::Finder;
use super::layout::Layout;
use crate::Element;
use crate::primitives::by_index::count_slots;
use crate::runtime::blocking::checkpoint;
use crate::runtime::cpu::{BLOCK, Cpu};
use crate::runtime::threads::{OnThreads, thread_count};
use crate::types::element::{Kind, Ordered};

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
    let most = input.len().div_ceil(thread_count()).clamp(BLOCK, 1 << 27).max(slots);
    let finder = Finder::new(cpu, edges, input.len());
    // A counter for each value pays once there are several samples for each, or sooner if a sample's bin takes a search.
    let per_value = if finder.is_even() { 4 } else { 1 };
    let by_value = T::WIDTH <= 16 && input.len() > per_value << T::WIDTH.min(16);
    let count_piece = |piece| match (by_value, layout.channels) {
        (true, 3) => count_by_value::<T, 3>(piece, edges, layout),
        (true, _) => count_by_value::<T, 4>(piece, edges, layout),
        (false, _) => count_by_bin(&finder, piece, layout, edges.len() - 1),
    };
    let add = |mut sums: Vec<u64>, counts: Vec<u64>| {
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        sums
    };
    let pieces = layout.pieces(input, most).into_iter().map_on_threads(count_piece);
    pieces.into_iter().reduce(add).unwrap_or_else(|| vec![0; slots])
}

/// Counts each value of a narrow type, and then adds up the values of each bin. Neighbouring samples use different
/// tables, so that equal ones do not wait on each other's counter.
fn count_by_value<T: Element, const TABLES: usize>(
    piece: &[T],
    edges: &[f64],
    layout: Layout,
) -> Vec<u64> {
    let mut of_values = vec![[0_u32; TABLES]; 1 << T::WIDTH.min(16)];
    for row in layout.rows_of(piece) {
        let (groups, rest) = row.as_chunks::<TABLES>();
        let mut add = |group: &[T]| {
            for (table, sample) in group.iter().enumerate() {
                of_values[sample.order_key().into() as usize][table] += 1;
            }
        };
        groups.iter().for_each(|group| add(group));
        add(rest);
    }

    // The key of the lowest value at or past each edge. The last bin includes its upper edge.
    let bins = edges.len() - 1;
    let key_of = |value: f64| ((value - T::LOWEST.as_f64()) as usize).min(of_values.len());
    let start_of =
        |bin: usize| key_of(if bin < bins { edges[bin].ceil() } else { edges[bin].floor() + 1.0 });
    let mut counts = vec![0; bins * layout.channels];
    for bin in 0..bins {
        let mut sums = [0; TABLES];
        for own in &of_values[start_of(bin)..start_of(bin + 1)] {
            sums = std::array::from_fn(|table| sums[table] + own[table]);
        }
        for (table, sum) in sums.into_iter().enumerate() {
            counts[table % layout.channels * bins + bin] += u64::from(sum);
        }
    }
    counts
}

/// Each channel has a last slot for the samples that are in no bin.
fn count_by_bin<T: Element>(finder: &Finder, piece: &[T], layout: Layout, bins: usize) -> Vec<u64> {
    let (mut counts, mut slots) = (vec![0; (bins + 1) * layout.channels], [0; BATCH]);
    let starts: [u32; BATCH] = std::array::from_fn(|at| (at % layout.channels * (bins + 1)) as u32);
    for batch in layout.rows_of(piece).flat_map(|row| row.chunks(BATCH)) {
        checkpoint();
        let slots = &mut slots[..batch.len()];
        finder.find(batch, slots);
        if layout.channels > 1 {
            slots.iter_mut().zip(starts).for_each(|(slot, start)| *slot += start);
        }
        count_slots(&mut counts, slots);
    }
    for channel in (0..layout.channels).rev() {
        counts.remove(channel * (bins + 1) + bins);
    }
    counts
}
