//! The lines along one axis of a contiguous array, and work on each of them on the CPU.

use std::marker::PhantomData;

use bytemuck::Pod;
use upsweep::Result;
use upsweep::runtime::memory::allocate;
use upsweep::runtime::threads::{OnThreads, thread_count};

use crate::transpose::Part;

/// Elements that are worth a task.
pub const TASK: usize = 1 << 15;
/// Elements of short lines that are transposed at a time, so that they stay in the first cache.
const TILE: usize = 1 << 11;
/// The bytes of neighbouring columns that are taken together, since they share cache lines.
const TOGETHER: usize = 256;

/// An array seen as matrices of `len` rows and `inner` columns. The axis runs down the columns.
#[derive(Clone, Copy, pyo3::FromPyObject)]
pub struct Axis(pub usize, pub usize);

/// Work on some contiguous lines, of which it is told the number of the first. It may keep scratch between calls.
pub type LineWork<'a, I, O> = Box<dyn FnMut(usize, &[I], &mut [O]) -> Result<()> + 'a>;

impl Axis {
    /// The axis of the transposed matrices.
    pub fn across(self) -> Self {
        Self(self.1, self.0)
    }

    /// Each line's `count` results, one line after another. Each task has its own `work`.
    pub fn reduce_lines<'a, I: Pod + Sync, O: Pod + Send>(
        self,
        input: &[I],
        count: usize,
        work: &(dyn Fn() -> LineWork<'a, I, O> + Sync),
    ) -> Result<Vec<O>> {
        let (lines, [tile, task]) = (input.len() / self.0, self.lines_in_tile_and_task(input));
        let mut output = allocate(lines.saturating_mul(count))?;
        let outcomes =
            output.chunks_mut(task * count).enumerate().map_on_threads(|(at, output)| {
                let (mut work, mut scratch) = (work(), Vec::new());
                for (output, first) in
                    output.chunks_mut(tile * count).zip((at * task..).step_by(tile))
                {
                    work(
                        first,
                        self.lines(input, first, output.len() / count, &mut scratch)?,
                        output,
                    )?;
                }
                Ok(())
            });
        outcomes.into_iter().collect::<Result<()>>().map(|()| output)
    }

    /// An array of the same shape, in which each line has been replaced.
    pub fn map_lines<'a, I: Pod + Sync, O: Pod + Send>(
        self,
        input: &[I],
        work: &(dyn Fn() -> LineWork<'a, I, O> + Sync),
    ) -> Result<Vec<O>> {
        if self.1 == 1 {
            return self.reduce_lines(input, self.0, work);
        }
        let (lines, [tile, task]) = (input.len() / self.0, self.lines_in_tile_and_task(input));
        let mut output = allocate(input.len())?;
        let columns =
            Columns { start: output.as_mut_ptr(), len: output.len(), borrow: PhantomData };
        let outcomes = (0..lines).step_by(task).map_on_threads(|start| {
            let (mut work, mut scratch, mut results) =
                (work(), Vec::new(), allocate(tile * self.0)?);
            for first in (start..lines.min(start + task)).step_by(tile) {
                let own = self.lines(input, first, tile.min(lines - first), &mut scratch)?;
                let results = &mut results[..own.len()];
                work(first, own, results)?;
                // SAFETY: each line is in one tile of one task.
                unsafe { columns.write(self, first, results) };
            }
            Ok(())
        });
        outcomes.into_iter().collect::<Result<()>>().map(|()| output)
    }

    /// A copy in which each matrix is transposed, so that the lines are contiguous.
    pub fn transposed<T: Pod + Send + Sync>(self, input: &[T]) -> Result<Vec<T>> {
        let (mut output, [_, task]) = (allocate(input.len())?, self.lines_in_tile_and_task(input));
        output
            .chunks_mut(task * self.0)
            .enumerate()
            .for_each_on_threads(|(at, lines)| self.gather(input, at * task, lines));
        Ok(output)
    }

    /// Whether threads that took different lines would write to the same cache lines.
    pub fn is_narrow<T>(self) -> bool {
        self.1 > 1 && self.1 * size_of::<T>() < 128 && self.0 >= TILE
    }

    fn lines_in_tile_and_task<T>(self, input: &[T]) -> [usize; 2] {
        let (Self(len, inner), lines) = (self, input.len() / self.0);
        let together = (TOGETHER / size_of::<T>()).min(inner).min(lines.div_ceil(thread_count()));
        let tile = if inner == 1 { TASK / len } else { (TILE / len).next_multiple_of(together) }
            .clamp(together, lines);
        [tile, tile * (TASK / (tile * len)).max(1)]
    }

    /// Calls `visit` for each matrix that has some of the `count` lines from `first` on. It gets their place in the array,
    /// their place if all were contiguous, and their number.
    fn for_each_matrix(
        self,
        first: usize,
        count: usize,
        mut visit: impl FnMut(usize, usize, usize),
    ) {
        let Self(len, inner) = self;
        let (mut matrix, mut column, mut done) = (first / inner, first % inner, 0);
        while done < count {
            let columns = (inner - column).min(count - done);
            visit(matrix * len * inner + column, done * len, columns);
            (matrix, column, done) = (matrix + 1, 0, done + columns);
        }
    }

    /// Fills `lines` with those from `first` on.
    fn gather<T: Pod>(self, input: &[T], first: usize, lines: &mut [T]) {
        let Self(len, inner) = self;
        if inner == 1 {
            return lines.copy_from_slice(&input[first * len..][..lines.len()]);
        }
        self.for_each_matrix(first, lines.len() / len, |from, to, columns| {
            let part = Part { rows: len, columns, from_stride: inner, to_stride: len };
            // SAFETY: the slice holds all that is written.
            unsafe { part.transpose(&input[from..], lines[to..][..part.reach()].as_mut_ptr()) }
        });
    }

    /// So many lines, where they lie or else copied to `scratch`.
    fn lines<'a, T: Pod>(
        self,
        input: &'a [T],
        first: usize,
        count: usize,
        scratch: &'a mut Vec<T>,
    ) -> Result<&'a [T]> {
        let Self(len, inner) = self;
        if inner == 1 {
            return Ok(&input[first * len..][..count * len]);
        } else if scratch.len() < count * len {
            *scratch = allocate(count * len)?;
        }
        self.gather(input, first, &mut scratch[..count * len]);
        Ok(&scratch[..count * len])
    }
}

/// An array whose columns are written by different threads.
struct Columns<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it is written only through `write`, whose callers keep threads apart.
unsafe impl<T: Send> Sync for Columns<'_, T> {}

impl<T: Pod> Columns<'_, T> {
    /// # Safety
    ///
    /// Nothing else may touch these lines meanwhile.
    unsafe fn write(&self, axis @ Axis(len, inner): Axis, first: usize, lines: &[T]) {
        axis.for_each_matrix(first, lines.len() / len, |to, from, rows| {
            let part = Part { rows, columns: len, from_stride: len, to_stride: inner };
            assert!(to + part.reach() <= self.len);
            // SAFETY: what is written is within the array, and belongs to the caller's lines.
            unsafe { part.transpose(&lines[from..], self.start.add(to)) }
        });
    }
}
