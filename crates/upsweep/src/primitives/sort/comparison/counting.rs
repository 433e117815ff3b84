//! Sorts integers of 8 or 16 bits by counting each value, and writing it out so many times.

use crate::runtime::cpu::{BLOCK, split_by};
use crate::runtime::threads::{OnThreads, thread_count};
use crate::types::element::Bits;

/// From so many 16-bit keys, this is faster than comparing them.
pub(super) const LEAST_SHORTS: usize = 1 << 19;
/// A run is begun with this many copies at once, which for most runs is enough.
const BURST: usize = 16;

pub(super) fn sort<B: Bits>(keys: &mut [B]) {
    let values = 1 << B::WIDTH.min(16);
    // The upper bound lets a cancelled call end soon, and keeps a piece's counts within a word.
    let piece = keys.len().div_ceil(thread_count()).clamp(BLOCK.max(2 * values), 1 << 27);
    let pieces = keys.chunks(piece).map_on_threads(|keys| {
        let mut counts = vec![0_u32; values];
        let table = &mut counts[..1 << B::WIDTH.min(16)];
        keys.iter().for_each(|&key| table[key.into() as usize] += 1);
        counts
    });
    let count_of = |value: usize| pieces.iter().map(|counts| counts[value] as usize).sum::<usize>();
    let share = values / (keys.len() / piece + 1).next_power_of_two().min(values);
    let firsts = (0..values).step_by(share);
    let parts =
        split_by(keys, firsts.clone().map(|first| (first..first + share).map(count_of).sum()));
    parts.into_iter().zip(firsts).for_each_on_threads(|(part, first)| {
        let mut start = 0;
        for value in first..first + share {
            let (key, count) = (B::from_low_bits(value as u64), count_of(value));
            match part[start..].first_chunk_mut::<BURST>() {
                Some(burst) if count <= BURST => *burst = [key; BURST],
                _ => part[start..start + count].fill(key),
            }
            start += count;
        }
    });
}
