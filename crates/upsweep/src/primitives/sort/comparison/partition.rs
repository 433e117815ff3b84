//! Partitions keys in place, a vector at a time.
//!
//! A few vectors are first lifted out of each end, which opens a gap there. Every other vector is then read from beside
//! the smaller gap, and its keys are packed towards both ends. Stores are whole vectors, whose surplus lands in a gap.
//! Bramas, "A Novel Hybrid Quicksort Algorithm Vectorized using AVX-512 on Intel Skylake" (2017).

use fearless_simd::{ExtractToken, Simd, SimdBase, SimdMask};

use crate::runtime::cpu::{CACHE_LINE, prefetch};
use crate::types::element::{Bits, Scalar};

/// Vectors that are read for each choice of a side, which no branch predictor can guess.
const UNROLL: usize = 8;

/// Hardware prefetchers fall behind reads that keep changing sides, so the keys this many bytes on are asked for early.
const PREFETCH_DISTANCE: usize = 4 << 10;
/// Fewer bytes than this are likely to be in the second-level cache already.
const LEAST_PREFETCHED: usize = 256 << 10;

type Shuffle<S, B> = <<B as Scalar>::Vector<S> as SimdBase<S>>::ByteVector;

#[repr(align(64))]
struct Shuffles([u8; 256 * 64]);

/// For each mask of up to eight lanes, the shuffle of bytes that brings its lanes first and the others last.
const fn packing_shuffles(lanes: usize, size: usize) -> Shuffles {
    let (mut shuffles, mut mask) = ([0; 256 * 64], 0_usize);
    while lanes <= 8 && mask < 1 << lanes {
        let mut byte = 0;
        while byte < lanes * size {
            let lane = byte / size;
            let chosen_before = (mask & ((1 << lane) - 1)).count_ones() as usize;
            let place = if mask >> lane & 1 == 1 {
                chosen_before
            } else {
                lanes - 1 - (lane - chosen_before)
            };
            shuffles[(mask * lanes + place) * size + byte % size] = byte as u8;
            byte += 1;
        }
        mask += 1;
    }
    Shuffles(shuffles)
}

/// All before `low` is under the pivot, and all from `high` on is not.
struct Ends<'a, S: Simd, B: Bits> {
    keys: &'a mut [B],
    pivot: B::Vector<S>,
    /// The shuffle that reverses a vector.
    reversal: Shuffle<S, B>,
    low: usize,
    high: usize,
}

impl<S: Simd, B: Bits> Ends<'_, S, B> {
    const LANES: usize = B::Vector::<S>::LEN;

    #[inline(always)]
    fn load<const COUNT: usize>(&self, simd: S, start: usize) -> [B::Vector<S>; COUNT] {
        let (keys, mut vectors) = (&self.keys[start..][..COUNT * Self::LANES], [self.pivot; COUNT]);
        for (vector, keys) in vectors.iter_mut().zip(keys.chunks_exact(Self::LANES)) {
            *vector = B::Vector::from_slice(simd, keys);
        }
        vectors
    }

    #[inline(always)]
    fn store(&mut self, vector: B::Vector<S>) {
        let is_low = vector.simd_lt(self.pivot);
        let bits = is_low.to_bitmask();
        let packed = if const { Self::LANES <= 8 } {
            let shuffles = const { &packing_shuffles(Self::LANES, size_of::<B>()) };
            let len = size_of::<B>() * Self::LANES;
            vector.swizzle_dyn(Shuffle::<S, B>::from_slice(
                vector.token(),
                &shuffles.0[bits as usize % 256 * len..][..len],
            ))
        } else {
            vector.compress_merge(is_low, vector.compress(!is_low).swizzle_dyn(self.reversal))
        };
        let lows = bits.count_ones() as usize;
        packed.store_slice(&mut self.keys[self.low..self.low + Self::LANES]);
        packed.store_slice(&mut self.keys[self.high - Self::LANES..self.high]);
        (self.low, self.high) = (self.low + lows, self.high + lows - Self::LANES);
    }

    /// Takes `COUNT` vectors at a time from what is unread, for as long as it has so many.
    #[inline(always)]
    fn take<const COUNT: usize>(
        &mut self,
        simd: S,
        [mut start, mut end]: [usize; 2],
    ) -> [usize; 2] {
        let (step, distance) = (COUNT * Self::LANES, PREFETCH_DISTANCE / size_of::<B>());
        while end - start >= step {
            let (from, ahead) = if start - self.low <= self.high - end {
                start += step;
                (start - step, start + distance)
            } else {
                end -= step;
                (end, end.saturating_sub(step + distance))
            };
            if (end - start) * size_of::<B>() >= LEAST_PREFETCHED {
                for line in 0..step * size_of::<B>() / CACHE_LINE {
                    prefetch(self.keys[ahead..].as_ptr().wrapping_byte_add(line * CACHE_LINE));
                }
            }
            for vector in self.load::<COUNT>(simd, from) {
                self.store(vector);
            }
        }
        [start, end]
    }
}

/// Moves the keys under `pivot` to the front, and says how many they are. There must be sixteen vectors of keys or more.
#[inline(always)]
pub(super) fn partition<S: Simd, B: Bits>(simd: S, keys: &mut [B], pivot: B) -> usize {
    let (len, lanes) = (keys.len(), B::Vector::<S>::LEN);
    // The compiler would make two shuffles of a reversal that it could see.
    let reversal = std::hint::black_box(Shuffle::<S, B>::from_fn(simd, |byte| {
        (byte ^ ((lanes - 1) * size_of::<B>())) as u8
    }));
    let mut ends =
        Ends::<S, B> { keys, pivot: B::Vector::splat(simd, pivot), reversal, low: 0, high: len };
    let (start, end) = (UNROLL * lanes, len - UNROLL * lanes);
    let lifted = [ends.load::<UNROLL>(simd, 0), ends.load::<UNROLL>(simd, end)];
    let unread = ends.take::<UNROLL>(simd, [start, end]);
    let [start, end] = ends.take::<1>(simd, unread);

    // Less than a vector is left. The lanes past it are of no account.
    let [rest] = ends.load::<1>(simd, start.min(len - lanes));
    let is_real = ((1 << (end - start)) - 1) << (start - start.min(len - lanes));
    let is_low = rest.simd_lt(ends.pivot).to_bitmask();
    let (lows, highs): (u64, u64) = (is_real & is_low, is_real & !is_low);
    rest.compress(SimdMask::from_bitmask(simd, lows))
        .store_slice(&mut ends.keys[ends.low..][..lanes]);
    let packed = rest.compress(SimdMask::from_bitmask(simd, highs)).reverse();
    packed.store_slice(&mut ends.keys[ends.high - lanes..ends.high]);
    ends.low += lows.count_ones() as usize;
    ends.high -= highs.count_ones() as usize;

    for &vector in lifted.as_flattened() {
        ends.store(vector);
    }
    ends.low
}
