//! A bitonic sorting network for as many keys as fit in the registers.
//!
//! While they are sorted, the keys are numbered down the vectors first and across the lanes second. Most comparisons
//! are then between whole vectors, and need no shuffle. A transposition at the end puts the keys in memory's order.
//! Batcher, "Sorting networks and their applications" (1968).

use fearless_simd::{Select, Simd, SimdBase, SimdMask};

use crate::types::element::Bits;

/// The bytes of the largest network, for vectors of a width.
pub(super) const fn most_bytes(vector_bytes: usize) -> usize {
    vector_bytes * if vector_bytes == 64 { 32 } else { 16 }
}

pub(super) const MOST_BYTES: usize = most_bytes(64);

/// Zeros, and then as many ones. A load across the middle masks the lanes that are past the last key.
static PADDING: [[u64; MOST_BYTES / 8]; 2] = [[0; MOST_BYTES / 8], [u64::MAX; MOST_BYTES / 8]];

/// Sorts the `len` keys at `from`, and writes them at `to`. It reads and writes a power of two of whole vectors, and
/// fills what is past `len` with the highest key.
#[inline(always)]
pub(super) fn sort<S: Simd, B: Bits>(simd: S, keys: &mut [B], [from, to]: [usize; 2], len: usize) {
    match len.div_ceil(B::Vector::<S>::LEN) {
        ..=1 => sort_vectors::<S, B, 1>(simd, keys, [from, to], len),
        2 => sort_vectors::<S, B, 2>(simd, keys, [from, to], len),
        3..=4 => sort_vectors::<S, B, 4>(simd, keys, [from, to], len),
        5..=8 => sort_vectors::<S, B, 8>(simd, keys, [from, to], len),
        17.. if const { B::Vector::<S>::LEN * size_of::<B>() == 64 } => {
            sort_vectors::<S, B, 32>(simd, keys, [from, to], len)
        }
        _ => sort_vectors::<S, B, 16>(simd, keys, [from, to], len),
    }
}

#[inline(always)]
fn sort_vectors<S: Simd, B: Bits, const ROWS: usize>(
    simd: S,
    keys: &mut [B],
    [from, to]: [usize; 2],
    len: usize,
) {
    let lanes = B::Vector::<S>::LEN;
    let padding = bytemuck::cast_slice::<u64, B>(PADDING.as_flattened());
    let (input, padding) =
        (&keys[from..][..ROWS * lanes], &padding[padding.len() / 2 - len..][..ROWS * lanes]);
    let mut rows = [B::Vector::splat(simd, B::LOWEST); ROWS];
    for row in 0..ROWS {
        rows[row] = B::Vector::from_slice(simd, &input[row * lanes..][..lanes]);
        if row >= ROWS / 2 {
            rows[row] =
                rows[row].max(B::Vector::from_slice(simd, &padding[row * lanes..][..lanes]));
        }
    }

    sort_columns::<S, _, ROWS, 0>(&mut rows);
    if const { ROWS > 16 } {
        sort_columns::<S, _, ROWS, 16>(&mut rows);
        for row in 0..16 {
            exchange(&mut rows, row, ROWS - 1 - row);
        }
        halve_columns::<S, _, ROWS, 8>(&mut rows);
    }
    merge_columns::<S, _, ROWS, 1>(simd, &mut rows);
    merge_columns::<S, _, ROWS, 2>(simd, &mut rows);
    merge_columns::<S, _, ROWS, 4>(simd, &mut rows);
    merge_columns::<S, _, ROWS, 8>(simd, &mut rows);
    merge_columns::<S, _, ROWS, 16>(simd, &mut rows);
    for _ in 0..ROWS.ilog2() {
        let before = rows;
        for row in 0..ROWS / 2 {
            (rows[2 * row], rows[2 * row + 1]) = before[row].interleave(before[row + ROWS / 2]);
        }
    }

    let output = &mut keys[to..][..ROWS * lanes];
    for row in 0..ROWS {
        rows[row].store_slice(&mut output[row * lanes..][..lanes]);
    }
}

#[inline(always)]
fn bytes_of<S: Simd, V: SimdBase<S>>(vector: V) -> S::u8s {
    S::u8s::from_slice(vector.token(), vector.to_bytes().as_slice())
}

/// The lower and the higher of each pair of lanes.
#[inline(always)]
fn ordered<S: Simd, V: SimdBase<S>, const ROWS: usize>(one: V, other: V) -> (V, V) {
    let (low, simd) = (one.min(other), one.token());
    if const { ROWS > 16 || V::ByteVector::LEN < 64 && size_of::<V::Element>() < 8 } {
        return (low, one.max(other));
    }
    // Few units compare such vectors, and any of them can tell the key that is left. That takes spare registers.
    let high = bytes_of(one) ^ bytes_of(other) ^ bytes_of(low);
    (low, V::from_bytes(V::ByteVector::from_slice(simd, high.as_slice())))
}

#[inline(always)]
fn exchange<S: Simd, V: SimdBase<S>, const ROWS: usize>(
    rows: &mut [V; ROWS],
    low: usize,
    high: usize,
) {
    (rows[low], rows[high]) = ordered::<S, V, ROWS>(rows[low], rows[high]);
}

/// Sorts each lane down the sixteen vectors from `FIRST` on, or as many as there are, by Batcher's odd-even merges.
#[inline(always)]
fn sort_columns<S: Simd, V: SimdBase<S>, const ROWS: usize, const FIRST: usize>(
    rows: &mut [V; ROWS],
) {
    // Each line merges two sorted runs, if there are so many rows.
    macro_rules! merges {
        ($($rows:literal: $($low:literal $high:literal),*;)*) => {$(
            if const { ROWS >= $rows } {
                $(exchange(rows, FIRST + $low, FIRST + $high);)*
            }
        )*};
    }
    merges! {
        2: 0 1;
        4: 2 3, 0 2, 1 3, 1 2;
        8: 4 5, 6 7, 4 6, 5 7, 5 6;
        8: 0 4, 1 5, 2 6, 3 7, 2 4, 3 5, 1 2, 3 4, 5 6;
        16: 8 9, 10 11, 8 10, 9 11, 9 10, 12 13, 14 15, 12 14, 13 15, 13 14;
        16: 8 12, 9 13, 10 14, 11 15, 10 12, 11 13, 9 10, 11 12, 13 14;
        16: 0 8, 1 9, 2 10, 3 11, 4 12, 5 13, 6 14, 7 15, 4 8, 5 9, 6 10, 7 11;
        16: 2 4, 3 5, 6 8, 7 9, 10 12, 11 13, 1 2, 3 4, 5 6, 7 8, 9 10, 11 12, 13 14;
    }
}

/// Merges each sorted run of `WIDTH` columns with the next.
#[inline(always)]
fn merge_columns<S: Simd, V: SimdBase<S>, const ROWS: usize, const WIDTH: usize>(
    simd: S,
    rows: &mut [V; ROWS],
) {
    if const { WIDTH < V::LEN } {
        // Comparing each key with its mirror image leaves two bitonic halves, of which the first is wholly lower.
        let is_upper = lanes_with_bit::<S, V, WIDTH>(simd);
        for row in 0..ROWS.div_ceil(2) {
            let (own, other) = (rows[row], swap_lanes(simd, rows[ROWS - 1 - row], 2 * WIDTH - 1));
            let (low, high) = ordered::<S, V, ROWS>(own, other);
            rows[ROWS - 1 - row] = swap_lanes(simd, is_upper.select(low, high), 2 * WIDTH - 1);
            rows[row] = is_upper.select(high, low);
        }
        // Each further step halves those again.
        macro_rules! halve {
            ($($distance:literal)*) => {
                $(if const { $distance < WIDTH } {
                    let is_upper = lanes_with_bit::<S, V, $distance>(simd);
                    for own in &mut *rows {
                        let other = swap_lanes(simd, *own, $distance);
                        *own = is_upper.select(own.max(other), own.min(other));
                    }
                })*
            };
        }
        halve!(8 4 2 1);
        halve_columns::<S, V, ROWS, 16>(rows);
    }
}

/// The steps of a bitonic merge between vectors, from a distance of `FARTHEST` down.
#[inline(always)]
fn halve_columns<S: Simd, V: SimdBase<S>, const ROWS: usize, const FARTHEST: usize>(
    rows: &mut [V; ROWS],
) {
    macro_rules! halve {
        ($($distance:literal)*) => {$(
            if const { $distance <= FARTHEST && $distance < ROWS } {
                for pair in 0..ROWS / 2 {
                    let low = pair + pair / $distance * $distance;
                    exchange(rows, low, low + $distance);
                }
            }
        )*};
    }
    halve!(16 8 4 2 1);
}

#[inline(always)]
fn lanes_with_bit<S: Simd, V: SimdBase<S>, const BIT: usize>(simd: S) -> V::Mask {
    V::Mask::from_bitmask(simd, const { !(u64::MAX / ((1 << BIT) + 1)) })
}

/// Each lane takes the key of the one whose number differs in these bits. With a constant, it is one shuffle.
#[inline(always)]
fn swap_lanes<S: Simd, V: SimdBase<S>>(simd: S, vector: V, bits: usize) -> V {
    const SWAPS: [[u8; 64]; 64] = {
        let (mut swaps, mut at) = ([[0; 64]; 64], 0);
        while at < 64 * 64 {
            swaps[at / 64][at % 64] =
                (((at / 64) ^ (at % 64)) % if at / 64 < 16 { 16 } else { 64 }) as u8;
            at += 1;
        }
        swaps
    };
    let distance = bits * size_of::<V::Element>();
    let bytes = V::ByteVector::from_slice(simd, &SWAPS[distance][..V::ByteVector::LEN]);
    // A shuffle within blocks of 16 bytes is the cheaper.
    if distance < 16 { vector.swizzle_dyn_within_blocks(bytes) } else { vector.swizzle_dyn(bytes) }
}
