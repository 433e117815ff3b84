//! The places of extremes along an axis on the CPU, for `argmin` and `argmax`.

use fearless_simd::dispatch;
use upsweep::primitives::place_of_extreme;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::allocate;
use upsweep::runtime::threads::OnThreads;
use upsweep::{Op, Result};

use super::reductions::{STRIP_BYTES, extremes, level_for};
use crate::axis::{Axis, TASK};
use crate::numbers::Number;

/// It is past any row, and can still be multiplied by the rows that are taken together.
const NO_ROW: u64 = 1 << 48;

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
