//! Sums and extremes along an axis on the CPU. Contiguous lines are reduced one by one, and the others side by side.

use fearless_simd::{Level, Simd, SimdBase, dispatch, f64x8};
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
/// It is past any row, and can still be multiplied by the rows that are taken together.
const NO_ROW: u64 = 1 << 48;

type Reduction<'a, T> = &'a dyn Fn(&[T], Axis) -> Result<Vec<T>>;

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
        f64x8::load_array(simd, eight.map(T::to_f64))
    }

    let (vectors, rest) = elements.as_chunks::<8>();
    let mut sum = rest.iter().fold(0.0, |sum, element| sum + element.to_f64());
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

/// A sum of so few `f32` that it needs no wider total.
#[derive(Clone, Copy)]
struct ShortSum;

impl Fold<f32> for ShortSum {
    type Total = f32;

    #[inline(always)]
    fn join(self, one: f32, other: f32) -> f32 {
        one + other
    }

    fn rows(self, _: Cpu, input: &[f32], len: usize, totals: &mut [f32]) {
        totals
            .iter_mut()
            .zip(input.chunks_exact(len))
            .for_each(|(total, row)| *total = row.iter().sum());
    }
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
    if T::DTYPE == f32::DTYPE && axis.0 <= 8 {
        let again = |totals: &[f32], axis| sums(cpu, totals, axis);
        return reduce(cpu, bytemuck::cast_slice(input), axis, ShortSum, &again)
            .map(bytemuck::cast_vec);
    }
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
    if axis.1 > 1 {
        return first_rows(cpu, input, axis, &extremes(cpu, input, axis, op == Op::Max)?);
    }
    let (len, mut places) = (axis.0, allocate(input.len() / axis.0)?);
    let count = (4 * TASK / size_of::<T>()).div_ceil(len);
    input.chunks(count * len).zip(places.chunks_mut(count)).for_each_on_threads(
        |(lines, places)| {
            dispatch!(level_for::<T>(cpu, len), simd => {
                for (place, line) in places.iter_mut().zip(lines.chunks_exact(len)) {
                    *place = place_of_extreme(simd, line, op) as u64;
                }
            })
        },
    );
    Ok(places)
}

/// The first row of each column that has its `wanted` element, or a NaN.
fn first_rows<T: Number>(
    cpu: Cpu,
    input: &[T],
    Axis(len, inner): Axis,
    wanted: &[T],
) -> Result<Vec<u64>> {
    let (mut rows, strip) = (allocate(wanted.len())?, STRIP_BYTES / 8);
    if inner > strip {
        let matrices =
            input.chunks(len * inner).zip(wanted.chunks(inner).zip(rows.chunks_mut(inner)));
        let strips = matrices.flat_map(|(matrix, (wanted, rows))| {
            wanted
                .chunks(strip)
                .zip(rows.chunks_mut(strip))
                .enumerate()
                .map(|(at, part)| (&matrix[at * strip..], part))
        });
        strips.for_each_on_threads(|(matrix, (wanted, rows))| {
            find_rows(cpu, matrix, inner, wanted, rows)
        });
        return Ok(rows);
    }
    // Narrow rows are taken several at a time, as one that fills whole vectors.
    let (together, count) = ((256 / inner).min(len / 8).max(1), TASK.div_ceil(len * inner) * inner);
    let tasks = input.chunks(count * len).zip(wanted.chunks(count).zip(rows.chunks_mut(count)));
    tasks.for_each_on_threads(|(input, (wanted, rows))| {
        for (matrix, (wanted, rows)) in
            input.chunks(len * inner).zip(wanted.chunks(inner).zip(rows.chunks_mut(inner)))
        {
            if together == 1 {
                find_rows(cpu, matrix, inner, wanted, rows);
                continue;
            }
            let mut wide = vec![0; together * inner];
            find_rows(cpu, matrix, wide.len(), &wanted.repeat(together), &mut wide);
            rows.fill(NO_ROW);
            for (wide, within) in wide.chunks(inner).zip(0..) {
                rows.iter_mut()
                    .zip(wide)
                    .for_each(|(row, wide)| *row = (wide * together as u64 + within).min(*row));
            }
        }
    });
    Ok(rows)
}

/// A column that lacks its element gets [`NO_ROW`].
#[inline(never)]
fn find_rows<T: Number>(cpu: Cpu, matrix: &[T], stride: usize, wanted: &[T], rows: &mut [u64]) {
    rows.fill(NO_ROW);
    for (number, elements) in matrix.chunks(stride).enumerate() {
        checkpoint();
        let rows = &mut *rows;
        cpu.vectorized(
            #[inline(always)]
            move || {
                for ((row, wanted), element) in rows.iter_mut().zip(wanted).zip(elements) {
                    let is_wanted = (element == wanted) | element.partial_cmp(element).is_none();
                    *row = (*row).min(if is_wanted { number as u64 } else { NO_ROW });
                }
            },
        )
    }
}

/// Long lines are cut into blocks of rows, and `again` reduces the blocks' totals.
fn reduce<T: Number, F: Fold<T>>(
    cpu: Cpu,
    input: &[T],
    Axis(len, inner): Axis,
    fold: F,
    again: Reduction<F::Total>,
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

/// [`places`] for bools in contiguous lines of eight or more. Each is read only until its wanted flag is found.
pub fn places_of_flags(flags: &[u8], len: usize, wanted: bool) -> Result<Vec<u64>> {
    const ONES: u64 = u64::MAX / 255;
    let is_wanted = |&flag: &u8| (flag != 0) == wanted;
    let has_wanted = |piece: &[u8; 64]| piece.iter().fold(false, |any, flag| any | is_wanted(flag));
    let place_in = |line: &[u8]| {
        // The lowest bit that is set marks the first wanted byte of eight, with no branch to mispredict.
        let word = u64::from_le_bytes(*line.first_chunk()?);
        let marks = if wanted { word } else { word.wrapping_sub(ONES) & !word & (ONES << 7) };
        if marks != 0 {
            return Some(marks.trailing_zeros() as usize / 8);
        }
        let skipped = 64 * line.as_chunks().0.iter().take_while(|piece| !has_wanted(piece)).count();
        Some(skipped + line[skipped..].iter().position(is_wanted)?)
    };
    let places = flags.chunks_exact(len).map(|line| place_in(line).unwrap_or(0) as u64);
    upsweep::runtime::memory::collect(places)
}
