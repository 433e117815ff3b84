//! Real transforms of rows by realfft, and complex ones of columns by the rustfft under it.
//!
//! A half-transformed picture is kept by rows on the way in, and by columns on the way out.

use std::sync::Arc;

use rayon::prelude::*;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::FftPlanner;
pub(crate) use rustfft::num_complex::Complex32 as Complex;
use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::memory::allocate;

/// Lines that are turned at once: a cache line of each line across them.
pub(crate) const BLOCK: usize = 8;

const FITS: &str = "buffers are made by their transform";

pub(crate) struct Fft {
    pub sides: [usize; 2],
    row: Arc<dyn RealToComplex<f32>>,
    row_back: Arc<dyn ComplexToReal<f32>>,
    column: Arc<dyn rustfft::Fft<f32>>,
    column_back: Arc<dyn rustfft::Fft<f32>>,
}

impl Fft {
    pub fn new(sides: [usize; 2]) -> Self {
        let (mut real, mut complex) = (RealFftPlanner::new(), FftPlanner::new());
        Self {
            sides,
            row: real.plan_fft_forward(sides[0]),
            row_back: real.plan_fft_inverse(sides[0]),
            column: complex.plan_fft_forward(sides[1]),
            column_back: complex.plan_fft_inverse(sides[1]),
        }
    }

    /// The frequencies of a row. The rest mirror them.
    pub fn columns(&self) -> usize {
        self.sides[0] / 2 + 1
    }

    /// What [`Fft::column_block`] and [`Fft::columns_back`] work in.
    pub fn column_scratch(&self) -> Vec<Complex> {
        let len =
            self.column.get_inplace_scratch_len().max(self.column_back.get_inplace_scratch_len());
        vec![Complex::ZERO; len]
    }

    /// Transforms the rows that `fill` makes, as many as `rows` holds.
    pub fn rows(&self, rows: &mut [Complex], fill: &(dyn Fn(usize, &mut [f32]) + Sync)) {
        let buffers = || (self.row.make_input_vec(), self.row.make_scratch_vec());
        let rows = rows.par_chunks_mut(self.columns()).enumerate().with_min_len(4 * BLOCK);
        rows.for_each_init(buffers, |(line, scratch), (y, row)| {
            checkpoint();
            fill(y, line);
            self.row.process_with_scratch(line, row, scratch).expect(FITS);
        });
    }

    /// Transforms the columns of `rows` from `first` on into `block`. Rows that it lacks are 0.
    pub fn column_block(
        &self,
        rows: &[Complex],
        first: usize,
        block: &mut [Complex],
        scratch: &mut [Complex],
    ) {
        turn(rows, self.columns(), first, block, self.sides[1]);
        self.column.process_with_scratch(block, scratch);
    }

    /// The spectrum of `count` rows, by columns.
    pub fn spectrum(
        &self,
        count: usize,
        fill: &(dyn Fn(usize, &mut [f32]) + Sync),
    ) -> Result<Vec<Complex>> {
        let (mut rows, mut spectrum) =
            (allocate(count * self.columns())?, allocate(self.sides[1] * self.columns())?);
        self.rows(&mut rows, fill);
        let blocks = spectrum.par_chunks_mut(BLOCK * self.sides[1]).enumerate();
        blocks.for_each_init(
            || self.column_scratch(),
            |scratch, (index, block)| {
                checkpoint();
                self.column_block(&rows, index * BLOCK, block, scratch)
            },
        );
        Ok(spectrum)
    }

    /// Transforms whole columns back, unscaled.
    pub fn columns_back(&self, block: &mut [Complex], scratch: &mut [Complex]) {
        self.column_back.process_with_scratch(block, scratch);
    }

    /// Transforms the rows of `columns` back, unscaled, and keeps the start of each.
    pub fn rows_back(&self, columns: &[Complex], output: &mut [&mut [f32]]) {
        let (len, pitch) = (self.columns(), columns.len() / self.columns());
        let buffers = || {
            (
                vec![Complex::ZERO; BLOCK * len],
                self.row_back.make_output_vec(),
                self.row_back.make_scratch_vec(),
            )
        };
        let blocks = output.par_chunks_mut(BLOCK).enumerate().with_min_len(4);
        blocks.for_each_init(buffers, |(block, line, scratch), (index, output)| {
            checkpoint();
            let block = &mut block[..output.len() * len];
            turn(columns, pitch, index * BLOCK, block, len);
            for (row, output) in block.chunks_mut(len).zip(output) {
                // They are 0 but for rounding, and realfft insists.
                (row[0].im, row[len - 1].im) = (0.0, 0.0);
                self.row_back.process_with_scratch(row, line, scratch).expect(FITS);
                output.copy_from_slice(&line[..output.len()]);
            }
        });
    }
}

/// Fills each line of `block` with a place of all lines of `source`, from place `first` on, and then zeros.
fn turn(source: &[Complex], pitch: usize, first: usize, block: &mut [Complex], len: usize) {
    let count = source.len() / pitch;
    let is_whole = block.len() == BLOCK * len;
    let mut lines = block.chunks_exact_mut(len).map(|line| {
        let (start, rest) = line.split_at_mut(count);
        rest.fill(Complex::ZERO);
        start
    });
    if is_whole {
        let mut lines: [_; BLOCK] =
            std::array::from_fn(|_| &mut lines.next().unwrap_or_default()[..count]);
        for at in 0..count {
            let values = &source[at * pitch + first..][..BLOCK];
            lines.iter_mut().zip(values).for_each(|(line, value)| line[at] = *value);
        }
        return;
    }
    for (place, line) in (first..).zip(lines) {
        line.iter_mut()
            .zip(source[place..].iter().step_by(pitch))
            .for_each(|(to, from)| *to = *from);
    }
}
