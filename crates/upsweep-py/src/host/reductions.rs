//! Sums and extremes along an axis on the CPU. Contiguous lines are reduced one by one, and the others side by side.

use fearless_simd::{Level, Simd, SimdBase, dispatch, f64x8};
use upsweep::primitives::extreme_of;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::allocate;
use upsweep::runtime::threads::OnThreads;
use upsweep::{Op, Result};

use crate::axis::{Axis, TASK};
use crate::numbers::{Number, plus};

/// The bytes of totals that one task takes down the rows.
pub(super) const STRIP_BYTES: usize = 16 << 10;
/// The input that one task reads.
const TASK_BYTES: usize = 8 * TASK;
/// A task takes at least so many rows of its strip, so that there are few totals to join.
const LEAST_ROWS: usize = 256;

type Reduction<'a, T, O> = &'a dyn Fn(&[T], Axis) -> Result<Vec<O>>;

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
        let rows = totals.iter_mut().zip(input.chunks_exact(len));
        if const { T::IS_FLOAT } {
            return dispatch!(cpu.level, simd => {
                for (total, row) in rows {
                    *total = bytemuck::cast(float_sum(simd, row));
                }
            });
        }
        cpu.vectorized(
            #[inline(always)]
            move || {
                for (total, row) in rows {
                    *total = row
                        .iter()
                        .fold(T::Total::default(), |sum, &element| plus(sum, element.into()));
                }
            },
        )
    }
}

/// The compiler may not regroup floats by itself. The vectors have a fixed width, so every CPU gives the same bits.
#[inline(always)]
fn float_sum<S: Simd, T: Number>(simd: S, elements: &[T]) -> f64 {
    #[inline(always)]
    fn widened<S: Simd, T: Number>(simd: S, eight: &[T; 8]) -> f64x8<S> {
        f64x8::load_array(simd, eight.map(T::as_f64))
    }

    let (vectors, rest) = elements.as_chunks::<8>();
    let mut sum = rest.iter().fold(0.0, |sum, element| sum + element.as_f64());
    if !vectors.is_empty() {
        let ((groups, rest), mut sums) = (vectors.as_chunks::<4>(), [f64x8::splat(simd, 0.0); 4]);
        for group in groups {
            for chain in 0..4 {
                sums[chain] += widened(simd, &group[chain]);
            }
        }
        for vector in rest {
            sums[0] += widened(simd, vector);
        }
        let [a, b, c, d, e, f, g, h] = ((sums[0] + sums[1]) + (sums[2] + sums[3])).to_array();
        sum += ((a + e) + (c + g)) + ((b + f) + (d + h));
    }
    sum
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
pub(super) fn level_for<T>(cpu: Cpu, len: usize) -> Level {
    #[cfg(target_arch = "x86_64")]
    if let (Some(narrow), ..64) = (cpu.level.as_sse4_2(), len * size_of::<T>()) {
        return Level::Sse4_2(narrow);
    }
    let _ = len;
    cpu.level
}

pub fn sums<T: Number>(cpu: Cpu, input: &[T], axis: Axis) -> Result<Vec<T::Wide>> {
    reduce(cpu, input, axis, Sum, &|totals, axis| {
        // A total is its own type's total.
        T::from_totals(bytemuck::cast_vec(sums(cpu, totals, axis)?))
    })
}

pub fn extremes<T: Number>(cpu: Cpu, input: &[T], axis: Axis, highest: bool) -> Result<Vec<T>> {
    let reduce_totals = |totals: &[T], axis| extremes(cpu, totals, axis, highest);
    match highest {
        true => reduce(cpu, input, axis, Extreme::<true>, &reduce_totals),
        false => reduce(cpu, input, axis, Extreme::<false>, &reduce_totals),
    }
}

/// Long lines are cut into blocks of rows, whose totals are then reduced in their turn.
fn reduce<T: Number, F: Fold<T>, O: Number>(
    cpu: Cpu,
    input: &[T],
    axis @ Axis(len, inner): Axis,
    fold: F,
    reduce_totals: Reduction<F::Total, O>,
) -> Result<Vec<O>> {
    let strip = inner.min(STRIP_BYTES / size_of::<F::Total>());
    let rows = (TASK_BYTES / size_of::<T>() / strip).max(LEAST_ROWS);
    if len <= rows {
        return block_totals(cpu, input, axis, [rows, strip], fold);
    }
    reduce_totals(
        &block_totals(cpu, input, axis, [rows, strip], fold)?,
        Axis(len.div_ceil(rows), inner),
    )
}

/// The totals of each block of `rows`. A task takes a `strip` of a block's columns, or else several small matrices.
fn block_totals<T: Number, F: Fold<T>, O: Number>(
    cpu: Cpu,
    input: &[T],
    Axis(len, inner): Axis,
    [rows, strip]: [usize; 2],
    fold: F,
) -> Result<Vec<O>> {
    let fill = |part: &[T], len: usize, width: usize, output: &mut [O]| {
        through_totals(cpu, output, |totals| match inner {
            1 => fold.rows(cpu, part, len, totals),
            _ => columns(cpu, part, Axis(len, inner), width, fold, totals),
        })
    };
    let (matrix, mut output) = (len * inner, allocate(input.len() / len * len.div_ceil(rows))?);
    if let count @ 1.. = TASK_BYTES / size_of::<T>() / matrix {
        let tasks = input.chunks(count * matrix).zip(output.chunks_mut(count * inner));
        tasks.for_each_on_threads(|(matrices, output)| fill(matrices, len, inner, output));
        return Ok(output);
    }
    let blocks = input.chunks(matrix).flat_map(|matrix| matrix.chunks(rows * inner));
    let strips = blocks.zip(output.chunks_mut(inner)).flat_map(|(block, output)| {
        output.chunks_mut(strip).enumerate().map(move |(at, output)| (block, at * strip, output))
    });
    strips.for_each_on_threads(|(block, first, output)| {
        fill(&block[first..], block.len() / inner, output.len(), output)
    });
    Ok(output)
}

/// Lets `fill` write totals to `output`. Those of `f32` are `f64`, and are rounded while they are still in the cache.
fn through_totals<Total: Number, O: Number>(
    cpu: Cpu,
    output: &mut [O],
    fill: impl FnOnce(&mut [Total]),
) {
    if const { size_of::<Total>() == size_of::<O>() } {
        return fill(bytemuck::cast_slice_mut(output));
    }
    let mut totals = vec![Total::default(); output.len()];
    fill(&mut totals);
    let pairs = bytemuck::cast_slice_mut::<O, f32>(output).iter_mut().zip(&totals);
    cpu.vectorized(
        #[inline(always)]
        || pairs.for_each(|(sum, total)| *sum = total.as_f64() as f32),
    );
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
                // Four rows at a time save loads and stores of the totals.
                let four =
                    |first: usize| [row(first), row(first + 1), row(first + 2), row(first + 3)];
                let start = if len < 4 {
                    totals
                        .iter_mut()
                        .zip(row(0))
                        .for_each(|(total, &element)| *total = element.into());
                    1
                } else {
                    join_four::<T, F, true>(fold, four(0), totals);
                    for first in (4..len - 3).step_by(4) {
                        join_four::<T, F, false>(fold, four(first), totals);
                    }
                    len / 4 * 4
                };
                for last in start..len {
                    totals
                        .iter_mut()
                        .zip(row(last))
                        .for_each(|(total, &element)| *total = fold.join(*total, element.into()));
                }
            }
        },
    )
}

#[inline(always)]
fn join_four<T: Number, F: Fold<T>, const IS_FIRST: bool>(
    fold: F,
    rows: [&[T]; 4],
    totals: &mut [F::Total],
) {
    const BYTES: usize = 64;
    let joined = |total: F::Total, [a, b, c, d]: [T; 4]| {
        let four = fold.join(fold.join(a.into(), b.into()), fold.join(c.into(), d.into()));
        if IS_FIRST { four } else { fold.join(total, four) }
    };
    let (width, [a, b, c, d]) = (totals.len(), rows);
    if size_of::<F::Total>() > 1 || width < BYTES {
        let (a, b, c, d) = (&a[..width], &b[..width], &c[..width], &d[..width]);
        for at in 0..width {
            totals[at] = joined(totals[at], [a[at], b[at], c[at], d[at]]);
        }
        return;
    }
    // The compiler's loop would leave up to 255 bytes to narrow vectors. Only extremes are bytes, so pieces may overlap.
    for start in (0..width).step_by(BYTES).map(|start| start.min(width - BYTES)) {
        let (a, b, c, d) = (
            &a[start..][..BYTES],
            &b[start..][..BYTES],
            &c[start..][..BYTES],
            &d[start..][..BYTES],
        );
        let mut piece: [F::Total; BYTES] =
            totals[start..][..BYTES].try_into().expect("the lengths agree");
        for at in 0..BYTES {
            piece[at] = joined(piece[at], [a[at], b[at], c[at], d[at]]);
        }
        totals[start..][..BYTES].copy_from_slice(&piece);
    }
}
