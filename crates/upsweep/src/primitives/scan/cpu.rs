//! Threads find each block's total, and then scan the blocks from those totals.

use bytemuck::cast_slice_mut;
use fearless_simd::{Select, Simd, SimdBase, dispatch};

use super::ScanOptions;
use super::float_sums::sum_floats;
use crate::primitives::reduce::cpu::{block_extreme, block_sum};
use crate::runtime::cpu::{BLOCK, Cpu};
use crate::runtime::threads::OnThreads;
use crate::types::element::{Kind, Scalar, Widened};
use crate::{Element, Op};

/// Elements copied and then scanned while they are still in the first-level cache.
const PIECE: usize = 1024;

/// Without an `input`, scans what `output` holds. Returns the total.
pub(super) fn scan<T: Element>(
    cpu: Cpu,
    input: Option<&[T]>,
    output: &mut [T],
    options: ScanOptions,
) -> T {
    let op = options.op;
    if op == Op::Sum && T::KIND == Kind::Float {
        return T::from_raw(match T::WIDTH {
            32 => sum_floats::<f32>(cpu, cast(input), cast_slice_mut(output), options)
                .to_bits()
                .into(),
            _ => sum_floats::<f64>(cpu, cast(input), cast_slice_mut(output), options).to_bits(),
        });
    }
    let total = |block: &[T]| match op {
        Op::Sum => block_sum(cpu, block).narrow(),
        _ => block_extreme(cpu, block, op),
    };
    scan_blocks(input, output, op, total, |piece, carry| scan_piece(cpu, piece, carry, options))
}

fn cast<T: Scalar, F: Scalar>(input: Option<&[T]>) -> Option<&[F]> {
    input.map(bytemuck::cast_slice)
}

fn scan_blocks<T: Scalar>(
    input: Option<&[T]>,
    output: &mut [T],
    op: Op,
    block_total: impl Fn(&[T]) -> T + Sync,
    scan_piece: impl Fn(&mut [T], T) -> T + Sync,
) -> T {
    let (carries, total) = block_prefixes(input.unwrap_or(output), op, block_total);
    output.chunks_mut(BLOCK).zip(carries).enumerate().for_each_on_threads(
        |(index, (block, mut carry))| {
            for_each_piece(input, index, block, |piece| carry = scan_piece(piece, carry));
        },
    );
    total
}

/// What comes before each block, and the total of all.
pub(super) fn block_prefixes<T: Scalar, Carry: Scalar>(
    input: &[T],
    op: Op,
    block_total: impl Fn(&[T]) -> Carry + Sync,
) -> (Vec<Carry>, Carry) {
    let mut carries = input.chunks(BLOCK).map_on_threads(&block_total);
    let mut total = op.identity();
    for carry in &mut carries {
        (*carry, total) = (total, op.combine(total, *carry));
    }
    (carries, total)
}

/// Fills block `index` of the output from `input`, if there is one, and gives it to `scan` a piece at a time.
pub(super) fn for_each_piece<T: Scalar>(
    input: Option<&[T]>,
    index: usize,
    block: &mut [T],
    mut scan: impl FnMut(&mut [T]),
) {
    for (piece, start) in block.chunks_mut(PIECE).zip((index * BLOCK..).step_by(PIECE)) {
        if let Some(input) = input {
            piece.copy_from_slice(&input[start..start + piece.len()]);
        }
        scan(piece);
    }
}

/// Inclusive sums of integers, on this thread.
#[inline(never)]
pub(crate) fn sum_in_place<T: Scalar>(cpu: Cpu, numbers: &mut [T]) {
    dispatch!(cpu.level, simd => scan_vectors(simd, numbers, T::zeroed(), Op::Sum, false));
}

fn scan_piece<T: Scalar>(cpu: Cpu, piece: &mut [T], carry: T, options: ScanOptions) -> T {
    let exclusive = options.exclusive;
    dispatch!(cpu.level, simd => match options.op {
        Op::Sum => scan_vectors(simd, piece, carry, Op::Sum, exclusive),
        Op::Min => scan_vectors(simd, piece, carry, Op::Min, exclusive),
        Op::Max => scan_vectors(simd, piece, carry, Op::Max, exclusive),
    })
}

/// Scans each vector in doubling steps. Lanes slide only towards lane 0 by a constant, so a vector
/// is reversed first, which puts earlier elements in higher lanes.
#[inline(always)]
fn scan_vectors<S: Simd, T: Scalar>(
    simd: S,
    piece: &mut [T],
    carry: T,
    op: Op,
    exclusive: bool,
) -> T {
    let identity = T::Vector::splat(simd, op.identity::<T>());
    let mut carry = T::Vector::splat(simd, carry);
    let mut vectors = piece.chunks_exact_mut(T::Vector::<S>::LEN);
    for elements in &mut vectors {
        let mut lanes = T::Vector::from_slice(simd, elements).reverse();
        macro_rules! steps {
            ($($distance:literal)*) => {$(
                if $distance < T::Vector::<S>::LEN {
                    lanes = combine::<S, T>(op, lanes.slide::<$distance>(identity), lanes);
                }
            )*};
        }
        steps!(1 2 4 8 16 32);
        let own = if exclusive { lanes.slide::<1>(identity) } else { lanes };
        combine::<S, T>(op, carry, own.reverse()).store_slice(elements);
        carry = combine::<S, T>(op, carry, T::Vector::splat(simd, lanes[0]));
    }

    let mut carry = carry[0];
    for element in vectors.into_remainder() {
        let inclusive = op.combine(carry, *element);
        *element = if exclusive { carry } else { inclusive };
        carry = inclusive;
    }
    carry
}

/// [`Op::combine`], lane by lane.
#[inline(always)]
fn combine<S: Simd, T: Scalar>(op: Op, earlier: T::Vector<S>, later: T::Vector<S>) -> T::Vector<S> {
    let earlier_holds = match (op, T::KIND) {
        (Op::Sum, _) => return earlier + later,
        (Op::Min, Kind::Float) => earlier.simd_le(later),
        (Op::Max, Kind::Float) => earlier.simd_ge(later),
        (Op::Min, _) => return earlier.min(later),
        (Op::Max, _) => return earlier.max(later),
    };
    (earlier_holds | !earlier.simd_eq(earlier)).select(earlier, later)
}
