use std::hint::select_unpredictable;

use fearless_simd::{Select, Simd, SimdBase, SimdMask, dispatch};

use crate::runtime::cpu::{BLOCK, Cpu};
use crate::runtime::threads::OnThreads;
use crate::types::element::Kind;
use crate::{Element, Op};

/// Separate running sums for floats, which the compiler may not regroup. The number is fixed, so
/// that the result does not depend on the width of the vectors.
const FLOAT_LANES: usize = 16;

pub(super) fn wide_sum<T: Element>(cpu: Cpu, input: &[T]) -> T::Sum {
    let sums = input.chunks(BLOCK).map_on_threads(|block| block_sum(cpu, block));
    sums.into_iter().fold(T::Sum::default(), |total, sum| total + sum)
}

pub(crate) fn block_sum<T: Element>(cpu: Cpu, block: &[T]) -> T::Sum {
    cpu.vectorized(
        #[inline(always)]
        || {
            let mut total = T::Sum::default();
            let mut rest = block;
            if T::KIND == Kind::Float {
                let mut lanes = [total; FLOAT_LANES];
                let rows;
                (rows, rest) = block.as_chunks::<FLOAT_LANES>();
                for row in rows {
                    for lane in 0..FLOAT_LANES {
                        lanes[lane] = lanes[lane] + row[lane].into();
                    }
                }
                total = lanes.into_iter().fold(total, |total, lane| total + lane);
            }
            for &element in rest {
                total = total + element.into();
            }
            total
        },
    )
}

pub(super) fn extreme<T: Element>(cpu: Cpu, input: &[T], op: Op) -> Option<T> {
    let bests = input.chunks(BLOCK).map_on_threads(|block| block_extreme(cpu, block, op));
    bests.into_iter().min_by_key(|&best| op.rank(best))
}

pub(super) fn arg_extreme<T: Element>(cpu: Cpu, input: &[T], op: Op) -> Option<usize> {
    let places = input.chunks(BLOCK).enumerate().map_on_threads(|(at, block)| {
        at * BLOCK + dispatch!(cpu.level, simd => place_of_extreme(simd, block, op))
    });
    places.into_iter().min_by_key(|&place| op.rank(input[place]))
}

/// The minimum or maximum of a block.
pub(crate) fn block_extreme<T: Element>(cpu: Cpu, block: &[T], op: Op) -> T {
    dispatch!(cpu.level, simd => extreme_of(simd, block, op))
}

/// The minimum or maximum, or the identity.
#[inline(always)]
pub fn extreme_of<S: Simd, T: Element>(simd: S, elements: &[T], op: Op) -> T {
    let best = any_extreme(simd, elements, op);
    // Of zeros and of NaNs, the first one wins.
    let has_equals = T::KIND == Kind::Float && !(best < T::zeroed() || best > T::zeroed());
    if has_equals { elements[first_equal(simd, elements, best)] } else { best }
}

/// The first place of the minimum or maximum of one element or more.
#[inline(always)]
pub fn place_of_extreme<S: Simd, T: Element>(simd: S, elements: &[T], op: Op) -> usize {
    // A lane has to hold the number of a vector. So of many vectors, only the best piece is read with those numbers.
    let vectors = if elements.len() <= 128 * T::Vector::<S>::LEN { 128 } else { 64 };
    let (piece, mut best, mut start) = (vectors * T::Vector::<S>::LEN, elements[0], 0);
    if elements.len() > piece {
        for (at, elements) in elements.chunks(piece).enumerate() {
            let own = any_extreme(simd, elements, op);
            if op.rank(own) < op.rank(best) {
                (best, start) = (own, at * piece);
            }
        }
    }
    let elements = &elements[start..elements.len().min(start + piece)];
    start
        + if op == Op::Max {
            place_by::<S, T, true>(simd, elements)
        } else {
            place_by::<S, T, false>(simd, elements)
        }
}

/// Each lane keeps its best element, and the number of the vector that first had it.
#[inline(always)]
fn place_by<S: Simd, T: Element, const HIGHEST: bool>(simd: S, elements: &[T]) -> usize {
    let (op, lanes) = (if HIGHEST { Op::Max } else { Op::Min }, T::Vector::<S>::LEN);
    let Some(last) = elements.len().checked_sub(lanes) else {
        // Comparing with the element at the place so far keeps this free of branches, which a running best does not.
        let better = |place: usize, at: usize| {
            select_unpredictable(op.rank(elements[at]) < op.rank(elements[place]), at, place)
        };
        return (1..elements.len()).fold(0, better);
    };
    let mut bests = T::Vector::from_slice(simd, &elements[..lanes]);
    let (mut numbers, mut is_number) = (T::Vector::splat(simd, T::zeroed()), bests.simd_eq(bests));
    for number in 1..elements.len().div_ceil(lanes) {
        let vector = T::Vector::from_slice(simd, &elements[last.min(number * lanes)..][..lanes]);
        let is_better = if HIGHEST { vector.simd_gt(bests) } else { vector.simd_lt(bests) };
        // A float holds the number as its bits, which keeps their order.
        numbers = is_better.select(T::Vector::splat(simd, T::from_raw(number as u64)), numbers);
        bests = if HIGHEST { bests.max(vector) } else { bests.min(vector) };
        is_number &= vector.simd_eq(vector);
    }
    if T::KIND == Kind::Float && is_number.any_false() {
        return first_equal(simd, elements, T::from_order_key(u64::MAX));
    }
    let mut winners =
        bests.simd_eq(if HIGHEST { bests.reduce_max() } else { bests.reduce_min() }).to_bitmask();
    let mut first = usize::MAX;
    while winners != 0 {
        let lane = winners.trailing_zeros() as usize % lanes;
        first = first.min(last.min(numbers[lane].raw().into() as usize * lanes) + lane);
        winners &= winners - 1;
    }
    first
}

/// It may give any of several zeros or NaNs.
#[inline(always)]
fn any_extreme<S: Simd, T: Element>(simd: S, elements: &[T], op: Op) -> T {
    if op == Op::Max {
        extreme_by::<S, T, true>(simd, elements)
    } else {
        extreme_by::<S, T, false>(simd, elements)
    }
}

#[inline(always)]
fn extreme_by<S: Simd, T: Element, const HIGHEST: bool>(simd: S, elements: &[T]) -> T {
    const CHAINS: usize = 4;
    let (op, lanes) = (if HIGHEST { Op::Max } else { Op::Min }, T::Vector::<S>::LEN);
    let Some(last) = elements.len().checked_sub(lanes) else {
        let (mut best, mut nan) = (op.identity(), None);
        for &element in elements {
            best =
                if if HIGHEST { element > best } else { element < best } { element } else { best };
            nan = if element.partial_cmp(&element).is_none() { Some(element) } else { nan };
        }
        return nan.unwrap_or(best);
    };
    macro_rules! better {
        ($one:expr, $other:expr) => {
            if HIGHEST { $one.max($other) } else { $one.min($other) }
        };
    }
    // Vectors may overlap, so the last ends with the elements, and the others lie within cache lines.
    let [first, last] = [
        T::Vector::from_slice(simd, &elements[..lanes]),
        T::Vector::from_slice(simd, &elements[last..]),
    ];
    let (mut bests, mut is_number) =
        ([better!(first, last); CHAINS], first.simd_eq(first) & last.simd_eq(last));
    let skipped = if elements.len() > 16 * lanes {
        elements.as_ptr().align_offset(lanes * size_of::<T>()).min(lanes)
    } else {
        lanes
    };
    let groups = elements[skipped..].chunks_exact(CHAINS * lanes);
    for vector in groups.remainder().chunks_exact(lanes) {
        let vector = T::Vector::from_slice(simd, vector);
        (bests[0], is_number) = (better!(bests[0], vector), is_number & vector.simd_eq(vector));
    }
    for group in groups {
        let mut vectors = [first; CHAINS];
        for chain in 0..CHAINS {
            vectors[chain] = T::Vector::from_slice(simd, &group[chain * lanes..][..lanes]);
            bests[chain] = better!(bests[chain], vectors[chain]);
        }
        // One comparison can tell whether either of two vectors has a NaN.
        let [a, b, c, d] = vectors;
        is_number &= (a.simd_eq(a) & b.simd_eq(b)) & (c.simd_eq(c) & d.simd_eq(d));
    }
    if T::KIND == Kind::Float && is_number.any_false() {
        return T::from_order_key(u64::MAX);
    }
    let best = better!(better!(bests[0], bests[1]), better!(bests[2], bests[3]));
    if HIGHEST { best.reduce_max() } else { best.reduce_min() }
}

/// The place of an element that is there. A NaN equals any other.
#[inline(always)]
fn first_equal<S: Simd, T: Element>(simd: S, elements: &[T], wanted: T) -> usize {
    let (lanes, mut start) = (T::Vector::<S>::LEN, 0);
    let Some(last) = elements.len().checked_sub(lanes) else {
        let places = elements.iter().enumerate().rev();
        return places.fold(0, |first, (at, own)| {
            select_unpredictable(own.order_key() == wanted.order_key(), at, first)
        });
    };
    loop {
        let vector = T::Vector::from_slice(simd, &elements[start..start + lanes]);
        // If there is a NaN, that is what is wanted.
        let found = (vector.simd_eq(wanted) | !vector.simd_eq(vector)).to_bitmask();
        if found != 0 || start == last {
            return start + found.trailing_zeros() as usize;
        }
        start = last.min(start + lanes);
    }
}
