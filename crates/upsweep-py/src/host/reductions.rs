//! Sums and extremes along an axis on the CPU. Contiguous lines are reduced one by one, and the others side by side.

use fearless_simd::{Level, dispatch};
use upsweep::primitives::{extreme_of, place_of_extreme};
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::allocate;
use upsweep::runtime::threads::OnThreads;
use upsweep::{Op, Result};

use crate::axis::{Axis, TASK};
use crate::numbers::{Number, plus};

/// The bytes of totals that one task takes down the rows.
const STRIP_BYTES: usize = 16 << 10;
/// A task takes at least so many rows of its strip, so that there are few totals to join.
const LEAST_ROWS: usize = 256;

/// How elements become totals, and how those are joined.
trait Fold<T>: Copy + Sync {
    type Total: Number + From<T>;

    fn join(self, one: Self::Total, other: Self::Total) -> Self::Total;
    /// The total of each row of `len`.
    fn rows(self, cpu: Cpu, input: &[T], len: usize, totals: &mut [Self::Total]);
}

#[derive(Clone, Copy)]
struct Sum;

impl<T: Number> Fold<T> for Sum {
    type Total = T::Total;

    #[inline(always)]
    fn join(self, one: T::Total, other: T::Total) -> T::Total {
        plus(one, other)
    }

    fn rows(self, cpu: Cpu, input: &[T], len: usize, totals: &mut [T::Total]) {
        cpu.vectorized(
            #[inline(always)]
            move || {
                for (total, row) in totals.iter_mut().zip(input.chunks_exact(len)) {
                    // Each width takes what the one before has left.
                    let (wide, rest) = sum_in_lanes::<T, 32>(row);
                    let (narrow, rest) = sum_in_lanes::<T, 8>(rest);
                    *total = plus(wide, narrow);
                    for &element in rest.iter().take(7) {
                        *total = plus(*total, element.into());
                    }
                }
            },
        )
    }
}

/// The sum of the whole groups of `LANES`, and the rest. The compiler may not regroup floats by itself.
#[inline(always)]
fn sum_in_lanes<T: Number, const LANES: usize>(elements: &[T]) -> (T::Total, &[T]) {
    let ((groups, rest), mut sums) =
        (elements.as_chunks::<LANES>(), [<T::Total>::default(); LANES]);
    if !groups.is_empty() {
        for group in groups {
            for lane in 0..LANES {
                sums[lane] = plus(sums[lane], group[lane].into());
            }
        }
        for half in [16, 8, 4, 2, 1] {
            for lane in 0..if half < LANES { half } else { 0 } {
                sums[lane] = plus(sums[lane], sums[lane + half]);
            }
        }
    }
    (sums[0], rest)
}

#[derive(Clone, Copy)]
struct Extreme<const HIGHEST: bool>;

impl<T: Number, const HIGHEST: bool> Fold<T> for Extreme<HIGHEST> {
    type Total = T;

    /// A NaN beats everything, as in NumPy.
    #[inline(always)]
    fn join(self, one: T, other: T) -> T {
        let better = if if HIGHEST { other > one } else { other < one } { other } else { one };
        if other.partial_cmp(&other).is_none() { other } else { better }
    }

    fn rows(self, cpu: Cpu, input: &[T], len: usize, totals: &mut [T]) {
        dispatch!(level_for::<T>(cpu, len), simd => {
            for (total, row) in totals.iter_mut().zip(input.chunks_exact(len)) {
                *total = extreme_of(simd, row, if HIGHEST { Op::Max } else { Op::Min });
            }
        })
    }
}

/// A row that does not fill one of the widest vectors would go an element at a time, so it gets narrower ones.
fn level_for<T>(cpu: Cpu, len: usize) -> Level {
    #[cfg(target_arch = "x86_64")]
    if let (Some(narrow), ..64) = (cpu.level.as_sse4_2(), len * size_of::<T>()) {
        return Level::Sse4_2(narrow);
    }
    let _ = len;
    cpu.level
}

pub fn sums<T: Number>(cpu: Cpu, input: &[T], axis: Axis) -> Result<Vec<T::Wide>> {
    T::from_totals(reduce(cpu, input, axis, Sum, &|totals, axis| {
        sums_of_totals(cpu, totals, axis)
    })?)
}

fn sums_of_totals<T: Number>(cpu: Cpu, totals: &[T], axis: Axis) -> Result<Vec<T>> {
    // A total is its own type's total.
    sums(cpu, totals, axis).map(bytemuck::cast_vec)
}

pub fn extremes<T: Number>(cpu: Cpu, input: &[T], axis: Axis, highest: bool) -> Result<Vec<T>> {
    let again = |totals: &[T], axis| extremes(cpu, totals, axis, highest);
    match highest {
        true => reduce(cpu, input, axis, Extreme::<true>, &again),
        false => reduce(cpu, input, axis, Extreme::<false>, &again),
    }
}

/// The place in each line of its first lowest or highest element.
pub fn places<T: Number>(cpu: Cpu, input: &[T], axis: Axis, op: Op) -> Result<Vec<u64>> {
    axis.reduce_lines(input, 1, &|| {
        Box::new(move |_, lines: &[T], places: &mut [u64]| {
            dispatch!(level_for::<T>(cpu, axis.0), simd => {
                for (place, line) in places.iter_mut().zip(lines.chunks_exact(axis.0)) {
                    *place = place_of_extreme(simd, line, op) as u64;
                }
            });
            Ok(())
        })
    })
}

/// Long lines are cut into blocks of rows, and `again` reduces the blocks' totals.
fn reduce<T: Number, F: Fold<T>>(
    cpu: Cpu,
    input: &[T],
    Axis(len, inner): Axis,
    fold: F,
    again: &dyn Fn(&[F::Total], Axis) -> Result<Vec<F::Total>>,
) -> Result<Vec<F::Total>> {
    let strip = inner.min(STRIP_BYTES / size_of::<F::Total>());
    let task = 8 * TASK / size_of::<T>();
    let rows = (task / strip).max(LEAST_ROWS);
    let (matrix, blocks) = (len * inner, len.div_ceil(rows));
    let mut totals = allocate(input.len() / len * blocks)?;
    if matrix <= task {
        let count = task / matrix;
        input.chunks(count * matrix).zip(totals.chunks_mut(count * inner)).for_each_on_threads(
            |(input, totals)| match inner {
                1 => fold.rows(cpu, input, len, totals),
                _ => columns(cpu, input, Axis(len, inner), inner, fold, totals),
            },
        );
        return Ok(totals);
    }
    let parts = input
        .chunks(matrix)
        .flat_map(|matrix| matrix.chunks(rows * inner))
        .zip(totals.chunks_mut(inner));
    let strips = parts.flat_map(|(part, totals)| {
        totals.chunks_mut(strip).enumerate().map(move |(at, totals)| (part, at * strip, totals))
    });
    strips.for_each_on_threads(|(part, first, totals)| match inner {
        1 => fold.rows(cpu, part, part.len(), totals),
        _ => columns(
            cpu,
            &part[first..],
            Axis(part.len() / inner, inner),
            totals.len(),
            fold,
            totals,
        ),
    });
    if blocks == 1 { Ok(totals) } else { again(&totals, Axis(blocks, inner)) }
}

/// The totals of the first `width` columns of each matrix.
fn columns<T: Number, F: Fold<T>>(
    cpu: Cpu,
    input: &[T],
    Axis(len, inner): Axis,
    width: usize,
    fold: F,
    totals: &mut [F::Total],
) {
    // Narrow rows are taken several at a time, as one that fills whole vectors.
    let together = 64 / size_of::<T>().min(4);
    if width == inner && inner < 128 && len >= 4 * together {
        let mut wide = vec![F::Total::default(); together * inner];
        for (matrix, totals) in input.chunks(len * inner).zip(totals.chunks_mut(inner)) {
            down_columns(
                cpu,
                matrix,
                Axis(len / together, wide.len()),
                wide.len(),
                fold,
                &mut wide,
            );
            let rest = &matrix[len / together * wide.len()..];
            wide.iter_mut()
                .zip(rest)
                .for_each(|(total, &element)| *total = fold.join(*total, element.into()));
            totals.copy_from_slice(&wide[..inner]);
            for row in wide.chunks(inner).skip(1) {
                totals
                    .iter_mut()
                    .zip(row)
                    .for_each(|(total, &own)| *total = fold.join(*total, own));
            }
        }
    } else {
        down_columns(cpu, input, Axis(len, inner), width, fold, totals);
    }
}

#[inline(never)]
fn down_columns<T: Number, F: Fold<T>>(
    cpu: Cpu,
    input: &[T],
    Axis(len, inner): Axis,
    width: usize,
    fold: F,
    totals: &mut [F::Total],
) {
    checkpoint();
    cpu.vectorized(
        #[inline(always)]
        move || {
            for (matrix, totals) in input.chunks(len * inner).zip(totals.chunks_exact_mut(width)) {
                let row = |row: usize| &matrix[row * inner..][..width];
                totals.iter_mut().zip(row(0)).for_each(|(total, &element)| *total = element.into());
                // Four rows at a time save loads and stores of the totals.
                let whole = 1 + (len - 1) / 4 * 4;
                for first in (1..whole).step_by(4) {
                    let (a, b, c, d) = (row(first), row(first + 1), row(first + 2), row(first + 3));
                    for at in 0..width {
                        let pairs = (
                            fold.join(a[at].into(), b[at].into()),
                            fold.join(c[at].into(), d[at].into()),
                        );
                        totals[at] = fold.join(totals[at], fold.join(pairs.0, pairs.1));
                    }
                }
                for last in whole..len {
                    totals
                        .iter_mut()
                        .zip(row(last))
                        .for_each(|(total, &element)| *total = fold.join(*total, element.into()));
                }
            }
        },
    )
}

/// [`places`] for bools in contiguous lines. Most lines have one of each, so each is read only until it is found.
pub fn places_of_flags(flags: &[u8], len: usize, wanted: bool) -> Result<Vec<u64>> {
    const PIECE: usize = 64;
    let has_wanted =
        |piece: &[u8; PIECE]| piece.iter().fold(false, |any, &flag| any | ((flag != 0) == wanted));
    let place_in = |line: &[u8]| {
        let skipped =
            PIECE * line.as_chunks().0.iter().take_while(|piece| !has_wanted(piece)).count();
        line[skipped..]
            .iter()
            .position(|&flag| (flag != 0) == wanted)
            .map_or(0, |at| (skipped + at) as u64)
    };
    upsweep::runtime::memory::collect(flags.chunks_exact(len).map(place_in))
}
