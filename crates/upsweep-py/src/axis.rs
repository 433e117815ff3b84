//! The lines along one axis of a contiguous array, and work on each of them on the CPU.

use std::marker::PhantomData;

use bytemuck::Pod;
use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::memory::allocate;
use upsweep::runtime::threads::{OnThreads, thread_count};

/// Elements that are worth a task.
pub const TASK: usize = 1 << 15;
/// Elements of short lines that are transposed at a time, so that they stay in the first cache.
const TILE: usize = 1 << 11;
/// Rows that are transposed together.
const ROWS: usize = 8;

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
        self.reduce_lines(input, self.0, &|| {
            Box::new(|_, lines: &[T], output: &mut [T]| {
                output.copy_from_slice(lines);
                Ok(())
            })
        })
    }

    fn lines_in_tile_and_task<T>(self, input: &[T]) -> [usize; 2] {
        let (Self(len, inner), lines) = (self, input.len() / self.0);
        // Neighbouring columns share cache lines, so they are read together.
        let together = (128 / size_of::<T>()).min(inner).min(lines.div_ceil(thread_count()));
        let tile = if inner == 1 { TASK / len } else { (TILE / len).next_multiple_of(together) }
            .clamp(together, lines);
        [tile, tile * (TASK / (tile * len)).max(1)]
    }

    /// Calls `block` with a place in the array, the same in contiguous lines from `first` on, and the numbers of rows and
    /// of columns from there.
    #[inline(always)]
    fn for_each_block(
        self,
        first: usize,
        lines: usize,
        mut block: impl FnMut(usize, usize, usize, usize),
    ) {
        let Self(len, inner) = self;
        let (mut matrix, mut column, mut done) = (first / inner, first % inner, 0);
        while done < lines {
            let columns = (inner - column).min(lines - done);
            for row in (0..len).step_by(ROWS) {
                if row % TASK == TASK - ROWS {
                    checkpoint();
                }
                block(
                    (matrix * len + row) * inner + column,
                    done * len + row,
                    ROWS.min(len - row),
                    columns,
                );
            }
            (matrix, column, done) = (matrix + 1, 0, done + columns);
        }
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
        let tile = &mut scratch[..count * len];
        self.for_each_block(first, count, |from, to, rows, columns| {
            let row = |row: usize| &input[from + row * inner..][..columns];
            if rows == ROWS {
                let rows: [_; ROWS] = std::array::from_fn(row);
                for column in 0..columns {
                    tile[to + column * len..][..ROWS].copy_from_slice(&rows.map(|row| row[column]));
                }
            } else {
                for at in 0..rows {
                    row(at)
                        .iter()
                        .enumerate()
                        .for_each(|(column, &value)| tile[to + at + column * len] = value);
                }
            }
        });
        Ok(tile)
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

impl<T: Copy> Columns<'_, T> {
    /// # Safety
    ///
    /// Nothing else may touch these lines meanwhile.
    unsafe fn write(&self, axis @ Axis(len, inner): Axis, first: usize, lines: &[T]) {
        axis.for_each_block(first, lines.len() / len, |to, from, rows, columns| {
            assert!(to + (rows - 1) * inner + columns <= self.len);
            for row in 0..rows {
                // SAFETY: the part of the row is within the array, and belongs to the caller's lines.
                let part = unsafe {
                    std::slice::from_raw_parts_mut(self.start.add(to + row * inner), columns)
                };
                part.iter_mut()
                    .enumerate()
                    .for_each(|(column, value)| *value = lines[from + row + column * len]);
            }
        });
    }
}
