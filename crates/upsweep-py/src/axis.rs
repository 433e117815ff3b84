//! Work along one axis of a contiguous array on the CPU, without rearranging it first.

use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::memory::{allocate, check_available};
use upsweep::runtime::threads::OnThreads;
use upsweep::{Device, Result};

use crate::numbers::Number;

/// Elements that are worth a task.
const TASK: usize = 1 << 16;
/// Columns that one task walks down together.
const STRIP: usize = 1024;
/// Rows that a task walks down between looks at whether it is cancelled.
const ROWS_UNCHECKED: usize = 4096;

/// An array seen as matrices of `len` rows and `inner` columns. The axis runs down the columns.
#[derive(Clone, Copy, pyo3::FromPyObject)]
pub struct Axis(pub usize, pub usize);

impl Axis {
    /// Whether each line is contiguous, and long enough for a call of its own.
    pub fn has_long_lines(self) -> bool {
        self.1 == 1 && self.0 >= 512
    }

    /// The axis of the transposed matrices.
    pub fn across(self) -> Self {
        Self(self.1, self.0)
    }

    fn matrices_in_task(self) -> usize {
        TASK.div_ceil(self.0 * self.1)
    }

    /// The result of `work` for each of the long lines.
    pub fn map_lines<T: Sync, R: Send>(
        self,
        input: &[T],
        work: &(dyn Fn(&Device, &[T]) -> Result<R> + Sync),
    ) -> Result<Vec<R>> {
        check_available(3 * size_of::<Result<R>>() * (input.len() / self.0))?;
        let cpu = Device::cpu();
        let tasks = input.chunks(self.0 * self.matrices_in_task());
        let results = tasks.map_on_threads(|task| {
            task.chunks(self.0).map(|line| work(&cpu, line)).collect::<Vec<_>>()
        });
        results.into_iter().flatten().collect()
    }

    /// Reduces each column, from `start` of its first element. `step` also gets the row.
    fn reduce<T: Number, V: Copy, R: bytemuck::Pod + Send>(
        self,
        input: &[T],
        start: impl Fn(T) -> V + Sync,
        step: impl Fn(V, T, usize) -> V + Sync,
        finish: impl Fn(V) -> R + Sync,
    ) -> Result<Vec<R>> {
        let (Self(len, inner), count) = (self, self.matrices_in_task());
        let mut output = allocate(input.len() / len)?;
        let strip = |matrix: &[T], first: usize, results: &mut [R], totals: &mut Vec<V>| {
            totals.clear();
            totals.extend(matrix[first..][..results.len()].iter().map(|&value| start(value)));
            for (row, values) in matrix.chunks_exact(inner).enumerate().skip(1) {
                if row % ROWS_UNCHECKED == 0 {
                    checkpoint();
                }
                totals
                    .iter_mut()
                    .zip(&values[first..])
                    .for_each(|(total, &value)| *total = step(*total, value, row));
            }
            results.iter_mut().zip(&*totals).for_each(|(result, &total)| *result = finish(total));
        };
        let tasks = input.chunks(count * len * inner).zip(output.chunks_mut(count * inner));
        tasks.for_each_on_threads(|(input, output)| {
            let mut totals = Vec::new();
            for (matrix, results) in input.chunks(len * inner).zip(output.chunks_mut(inner)) {
                if inner <= STRIP {
                    strip(matrix, 0, results, &mut totals);
                } else {
                    let strips = results.chunks_mut(STRIP).enumerate();
                    strips.for_each_on_threads(|(at, results)| {
                        strip(matrix, at * STRIP, results, &mut Vec::new())
                    });
                }
            }
        });
        Ok(output)
    }

    pub fn sums<T: Number>(self, input: &[T]) -> Result<Vec<T::Wide>> {
        if self.has_long_lines() {
            return self.map_lines(input, &|cpu, line| cpu.wide_sum(line).map(T::from_sum));
        }
        self.reduce(
            input,
            T::Total::from,
            |total, value, _| plus(total, value.into()),
            T::from_total,
        )
    }

    /// The row of each column's first lowest or highest element.
    pub fn places<T: Number>(self, input: &[T], highest: bool) -> Result<Vec<usize>> {
        if self.has_long_lines() {
            let place = if highest { Device::argmax::<T> } else { Device::argmin::<T> };
            return self.map_lines(input, &|cpu, line| Ok(place(cpu, line)?.unwrap_or(0)));
        }
        let step = |best: (T, usize), value, row| {
            if beats(value, best.0, highest) { (value, row) } else { best }
        };
        self.reduce(input, |value| (value, 0), step, |best| best.1)
    }

    pub fn extremes<T: Number>(self, input: &[T], highest: bool) -> Result<Vec<T>> {
        if self.has_long_lines() {
            let extreme = if highest { Device::max::<T> } else { Device::min::<T> };
            return self.map_lines(input, &|cpu, line| Ok(extreme(cpu, line)?.unwrap_or(line[0])));
        }
        self.reduce(
            input,
            |value| value,
            |best, value, _| if beats(value, best, highest) { value } else { best },
            |best| best,
        )
    }

    pub fn running_sums<T: Number, S: Number + From<T>>(self, input: &[T]) -> Result<Vec<S>> {
        let (Self(len, inner), mut output) = (self, allocate::<S>(input.len())?);
        let task = self.matrices_in_task() * len * inner;
        input.chunks(task).zip(output.chunks_mut(task)).for_each_on_threads(|(input, output)| {
            for (matrix, sums) in input.chunks(len * inner).zip(output.chunks_mut(len * inner)) {
                sums.iter_mut().zip(&matrix[..inner]).for_each(|(sum, &value)| *sum = value.into());
                for start in (inner..matrix.len()).step_by(TASK) {
                    checkpoint();
                    for at in start..matrix.len().min(start + TASK) {
                        sums[at] = plus(sums[at - inner], matrix[at].into());
                    }
                }
            }
        });
        Ok(output)
    }

    /// A copy in which each matrix is transposed, so that the lines are contiguous.
    pub fn transposed<T: bytemuck::Pod + Send + Sync>(self, input: &[T]) -> Result<Vec<T>> {
        let (Self(len, inner), mut output) = (self, allocate::<T>(input.len())?);
        if len == 1 || inner == 1 {
            upsweep::runtime::cpu::copy(input, &mut output);
            return Ok(output);
        }
        // Neighbouring columns are read together, since they share cache lines.
        let lines = TASK.div_ceil(len).max(16);
        output.chunks_mut(lines * len).enumerate().for_each_on_threads(|(task, output)| {
            let start_of = |line: usize| line / inner * len * inner + line % inner;
            let starts: Vec<_> = (task * lines..).take(output.len() / len).map(start_of).collect();
            for row in 0..len {
                if row % ROWS_UNCHECKED == 0 {
                    checkpoint();
                }
                for (line, start) in starts.iter().enumerate() {
                    output[line * len + row] = input[start + row * inner];
                }
            }
        });
        Ok(output)
    }
}

#[inline(always)]
pub fn plus<T: Number>(a: T, b: T) -> T {
    a.plus(b)
}

/// The first NaN beats everything, as in NumPy.
#[inline(always)]
fn beats<T: Number>(value: T, best: T, highest: bool) -> bool {
    let holds = if highest { value <= best } else { value >= best };
    !holds && best.partial_cmp(&best).is_some()
}
