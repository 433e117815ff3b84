//! Running sums along an axis on the CPU.

use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::allocate;
use upsweep::runtime::threads::{OnThreads, thread_count};

use super::reductions::sums;
use crate::axis::{Axis, TASK};
use crate::numbers::{Number, plus};

/// The sums are of type `S`. One line of floats is for the library, which keeps more digits.
pub fn running_sums<T: Number, S: Number + From<T>>(
    cpu: Cpu,
    input: &[T],
    Axis(len, inner): Axis,
) -> Result<Vec<S>> {
    let (matrix, mut output) = (len * inner, allocate::<S>(input.len())?);
    let task = TASK.div_ceil(matrix) * matrix;
    input.chunks(task).zip(output.chunks_mut(task)).for_each_on_threads(|(input, output)| {
        match inner {
            1 => along_rows(input, len, S::default(), output),
            _ => down_columns(cpu, input, Axis(len, inner), output),
        }
    });
    Ok(output)
}

/// [`running_sums`] of one line of integers, whose blocks start from the sums of those before.
pub fn wide_running_sums<T: Number>(cpu: Cpu, input: &[T]) -> Result<Vec<T::Wide>> {
    let block = if thread_count() == 1 { input.len() } else { TASK.min(input.len()) };
    let before_last = &input[..(input.len() - 1) / block * block];
    let totals =
        if before_last.is_empty() { Vec::new() } else { sums(cpu, before_last, Axis(block, 1))? };
    let starts =
        [T::Wide::default()].into_iter().chain(totals).scan(T::Wide::default(), |sum, total| {
            *sum = plus(*sum, total);
            Some(*sum)
        });
    let mut output = allocate(input.len())?;
    let blocks = input.chunks(block).zip(output.chunks_mut(block)).zip(starts);
    blocks.for_each_on_threads(|((input, output), start)| {
        along_rows(input, input.len(), start, output)
    });
    Ok(output)
}

fn along_rows<T: Number, S: Number + From<T>>(input: &[T], len: usize, start: S, output: &mut [S]) {
    for (row, sums) in input.chunks_exact(len).zip(output.chunks_exact_mut(len)) {
        let ((pairs, last), (sum_pairs, last_sum), mut sum) =
            (row.as_chunks(), sums.as_chunks_mut(), start);
        // Adding a pair first halves the chain of additions that wait for each other.
        for (&[first, second], sums) in pairs.iter().zip(sum_pairs) {
            *sums = [sum.plus(first.into()), sum.plus(S::from(first).plus(second.into()))];
            sum = sums[1];
        }
        if let ([last], [last_sum]) = (last, last_sum) {
            *last_sum = sum.plus(S::from(*last));
        }
    }
}

fn down_columns<T: Number, S: Number + From<T>>(
    cpu: Cpu,
    input: &[T],
    Axis(len, inner): Axis,
    output: &mut [S],
) {
    cpu.vectorized(
        #[inline(always)]
        move || {
            for (matrix, sums) in
                input.chunks_exact(len * inner).zip(output.chunks_exact_mut(len * inner))
            {
                sums.iter_mut()
                    .zip(&matrix[..inner])
                    .for_each(|(sum, &element)| *sum = element.into());
                // The compiler takes vectors if the rows are far enough apart.
                for start in (inner..matrix.len()).step_by(TASK) {
                    checkpoint();
                    let end = matrix.len().min(start + TASK);
                    let sums = std::cell::Cell::from_mut(&mut sums[start - inner..end])
                        .as_slice_of_cells();
                    for ((sum, above), &element) in
                        sums[inner..].iter().zip(sums).zip(&matrix[start..end])
                    {
                        sum.set(above.get().plus(element.into()));
                    }
                }
            }
        },
    )
}
