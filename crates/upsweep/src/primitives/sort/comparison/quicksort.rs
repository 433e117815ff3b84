//! Quicksort and quickselect of unsigned integers, on the vector partition and the networks.
//! Blacher, Giesen, Sanders and Wassenberg, "Vectorized and performance-portable Quicksort" (2022).

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::network::{self, MOST_BYTES};
use super::partition::partition;
use crate::runtime::cpu::{Cpu, split_by, with_vectors};
use crate::runtime::threads::{OnThreads, thread_count};
use crate::types::element::Bits;

/// Fewer keys stay on one thread.
const SHARED_LEN: usize = 1 << 14;
/// From so many bytes, threads share even one partition.
const SHARED_PARTITION: usize = 4 << 20;

/// The two kernels, which are compiled once for each width, and not again for each type of key.
macro_rules! kernels {
    ($($type:ident: $network:ident, $partition:ident;)*) => {
        $(
            fn $network(cpu: Cpu, keys: &mut [$type], places: [usize; 2], len: usize) {
                with_vectors!(cpu, simd => network::sort(simd, keys, places, len), else => {
                    keys.copy_within(places[0]..places[0] + len, places[1]);
                    keys[places[1]..][..len].sort_unstable();
                })
            }

            fn $partition(cpu: Cpu, keys: &mut [$type], pivot: $type) -> usize {
                with_vectors!(cpu, simd => partition(simd, keys, pivot), else => partition_one_by_one(keys, pivot))
            }
        )*

        /// [`network::sort`].
        #[inline]
        pub(super) fn sort_short<B: Bits>(cpu: Cpu, keys: &mut [B], places: [usize; 2], len: usize) {
            $(if const { size_of::<B>() == size_of::<$type>() } {
                return $network(cpu, cast_slice_mut(keys), places, len);
            })*
            unreachable!("bytes are sorted as wider keys")
        }

        #[inline]
        fn partition_alone<B: Bits>(cpu: Cpu, keys: &mut [B], pivot: B) -> usize {
            $(if const { size_of::<B>() == size_of::<$type>() } {
                return $partition(cpu, cast_slice_mut(keys), bytemuck::cast(pivot));
            })*
            unreachable!("bytes are sorted as wider keys")
        }
    };
}

kernels! {
    u16: network_16, partition_16;
    u32: network_32, partition_32;
    u64: network_64, partition_64;
}

fn partition_one_by_one<B: Bits>(keys: &mut [B], pivot: B) -> usize {
    let mut lows = 0;
    for at in 0..keys.len() {
        keys.swap(lows, at);
        lows += usize::from(keys[lows] < pivot);
    }
    lows
}

/// The most keys of this size that [`sort_short`] takes.
#[inline]
pub(super) fn short_len(cpu: Cpu, size: usize) -> usize {
    network::most_bytes(cpu.vector_bytes()) / size
}

/// The most keys for which a network beats a partition. To find a few ranks, only one side of that needs more work.
#[inline]
pub(super) fn leaf_len(cpu: Cpu, size: usize, ranks: Option<&[usize]>) -> usize {
    match ranks {
        Some([_] | [_, _]) => short_len(cpu, size).min(16 * cpu.vector_bytes() / size),
        _ => short_len(cpu, size),
    }
}

/// Each thread partitions a block. The high keys that are then before the boundary change places with the low ones after it.
fn partition_on_threads<B: Bits>(cpu: Cpu, keys: &mut [B], pivot: B) -> usize {
    if size_of_val(keys) < SHARED_PARTITION {
        return partition_alone(cpu, keys, pivot);
    }
    // The upper bound on a block lets a cancelled call end soon.
    let count = thread_count().clamp(keys.len().div_ceil(1 << 26), keys.len() / SHARED_LEN);
    let lens = Vec::from_iter((0..count).map(|block| (keys.len() + block) / count));
    let lows = split_by(keys, lens.iter().copied())
        .into_iter()
        .map_on_threads(|block| partition_alone(cpu, block, pivot));
    let (boundary, mut start) = (lows.iter().sum(), 0_usize);
    let (mut early, mut late) = (Vec::new(), Vec::new());
    for (block, lows) in split_by(keys, lens).into_iter().zip(lows) {
        let (own_boundary, len) =
            (usize::saturating_sub(boundary, start).min(block.len()), block.len());
        let misplaced = &mut block[lows.min(own_boundary)..lows.max(own_boundary)];
        if lows < own_boundary { &mut early } else { &mut late }.push(misplaced);
        start += len;
    }
    let mut swaps = Vec::new();
    while let (Some(one), Some(other)) = (early.pop(), late.pop()) {
        let len = one.len().min(other.len()).min(16 * SHARED_LEN);
        let ((one, one_rest), (other, other_rest)) =
            (one.split_at_mut(len), other.split_at_mut(len));
        swaps.push((one, other));
        early.extend((!one_rest.is_empty()).then_some(one_rest));
        late.extend((!other_rest.is_empty()).then_some(other_rest));
    }
    swaps.into_iter().for_each_on_threads(|(one, other)| one.swap_with_slice(other));
    boundary
}

/// What a part's ancestors have found out.
#[derive(Clone, Copy)]
struct Known<B> {
    /// No key is lower.
    least: B,
    /// After so many more partitions the pivots must have been chosen by an adversary, and the standard library goes on.
    patience: u32,
}

/// Sorts `keys` so far that each of `ranks`, which rise, has its key, with none higher before it and none lower after it.
/// `None` stands for all ranks.
pub(super) fn sort<B: Bits>(cpu: Cpu, keys: &mut [B], ranks: Option<&[usize]>) {
    let (all, patience) = (0..keys.len(), 2 * (keys.len() | 1).ilog2() + 8);
    let mut sorter = Sorter { cpu, keys, first_rank: 0, spare: &mut [0; MOST_BYTES / 8] };
    sorter.sort(all, ranks, Known { least: B::LOWEST, patience });
}

/// The keys that one thread has to itself.
struct Sorter<'a, B> {
    cpu: Cpu,
    keys: &'a mut [B],
    first_rank: usize,
    spare: &'a mut [u64; MOST_BYTES / 8],
}

impl<B: Bits> Sorter<'_, B> {
    fn sort(&mut self, part: Range<usize>, ranks: Option<&[usize]>, known: Known<B>) {
        if part.len() < 2 || ranks.is_some_and(<[usize]>::is_empty) {
            return;
        } else if part.len() <= leaf_len(self.cpu, size_of::<B>(), ranks) {
            return self.finish(part);
        } else if known.patience == 0 {
            return self.keys[part].sort_unstable();
        }
        let (pivot, patience) =
            (self.pivot(part.clone(), ranks, known.patience), known.patience - 1);
        // If the pivot is the lowest key, its equals are split off, and need no more work.
        let is_least = pivot == known.least;
        if is_least && pivot == B::HIGHEST {
            return;
        }
        let bound = pivot.plus(B::from_low_bits(is_least.into()));
        let middle =
            part.start + partition_on_threads(self.cpu, &mut self.keys[part.clone()], bound);
        let halves = ranks.map(|ranks| {
            ranks.split_at(ranks.partition_point(|&rank| rank < self.first_rank + middle))
        });
        let sides = [
            (
                part.start..middle,
                if is_least { Some(&[][..]) } else { halves.map(|halves| halves.0) },
                known.least,
            ),
            (middle..part.end, halves.map(|halves| halves.1), bound),
        ];
        if sides.iter().any(|(part, ranks, _)| {
            part.len() < SHARED_LEN || ranks.is_some_and(<[usize]>::is_empty)
        }) {
            for (part, ranks, least) in sides {
                self.sort(part, ranks, Known { least, patience });
            }
            return;
        }
        let (cpu, first_rank) = (self.cpu, self.first_rank);
        let (low, high) = self.keys[part.clone()].split_at_mut(middle - part.start);
        [low, high].into_iter().zip(sides).for_each_on_threads(|(keys, (part, ranks, least))| {
            let mut sorter = Sorter {
                cpu,
                keys,
                first_rank: first_rank + part.start,
                spare: &mut [0; MOST_BYTES / 8],
            };
            sorter.sort(0..part.len(), ranks, Known { least, patience });
        });
    }

    /// The median of a sample. To select, it is nearer the ranks, so that little is left on their side.
    fn pivot(&mut self, part: Range<usize>, ranks: Option<&[usize]>, seed: u32) -> B {
        let (keys, spare) = (&self.keys[part.clone()], cast_slice_mut::<u64, B>(self.spare));
        let count = (1 << (keys.len().ilog2() / 2)).min(short_len(self.cpu, size_of::<B>()));
        let (stride, mut random) = (keys.len() / count, seed ^ part.start as u32);
        for (sample, start) in spare[..count].iter_mut().zip((0..).step_by(stride)) {
            random = random.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
            *sample = keys[start
                + ((u64::from(random) * stride.min(u32::MAX as usize) as u64) >> 32) as usize];
        }
        sort_short(self.cpu, spare, [0, 0], count);
        let place_of = |rank: &usize| (rank - self.first_rank - part.start) / stride;
        let (margin, ranks) = (count.isqrt().div_ceil(2), ranks.unwrap_or_default());
        let lowest = ranks.first().map_or(0, place_of).saturating_sub(margin);
        let highest = ranks.last().map_or(count, place_of) + margin;
        spare[(count / 2).clamp(lowest.min(count - 1), highest)]
    }

    /// A network may take in a part's neighbours, since they are already on the right side of it.
    fn finish(&mut self, part: Range<usize>) {
        let window = part.len().next_power_of_two().max(self.cpu.vector_bytes() / size_of::<B>());
        if let Some(last_start) = self.keys.len().checked_sub(window) {
            return sort_short(self.cpu, self.keys, [part.start.min(last_start); 2], window);
        }
        let spare = cast_slice_mut::<u64, B>(self.spare);
        spare[..part.len()].copy_from_slice(&self.keys[part.clone()]);
        sort_short(self.cpu, spare, [0, 0], part.len());
        self.keys[part.clone()].copy_from_slice(&spare[..part.len()]);
    }
}
