//! A product of spectra in three dispatches: rows, columns there and back, and rows back.
//!
//! Correlation and registration each have their own three kernels, which import the transforms from `shaders/fft`. This
//! is what those share. Planes are complex. The lengths are parameters, so that one set of kernels serves them all, unless the tuning
//! has them compiled in.

use std::f64::consts::TAU;

use upsweep::Result;
use upsweep_gpu::plan::{Player, Program, Scratch, Shape, Span, Steps};
use upsweep_gpu::same_constants;

use super::LONGEST_LINE;
use crate::gpu::program;
use crate::shaders::fft::lines::{self, Transform};
use crate::shaders::fft::spectrum;

/// The odd factors that a length may have.
pub(crate) const FACTORS: [usize; 2] = [1, 3];
/// A thread holds one butterfly of eight.
const SHAPE: Shape = Shape::new(LONGEST_LINE as u32 / 8, 8);

same_constants!(lines: THIRDS = 2 * LONGEST_LINE);

#[derive(Debug)]
pub(crate) struct Fft {
    pub sides: [usize; 2],
    roots: Scratch,
    spectrum: spectrum::Kernel,
}

/// Which lines of a plane a kernel transforms.
#[derive(Clone, Copy)]
pub(crate) enum Axis {
    Rows,
    Columns,
}

/// Planes in a buffer, of which only the top `rows` matter.
#[derive(Clone, Copy)]
pub(crate) struct Planes<'a> {
    pub spectra: Span<'a>,
    pub tiles: usize,
    /// In each tile.
    pub planes: usize,
    pub rows: usize,
}

impl Fft {
    pub fn new(gpu: &dyn Player, sides: [usize; 2]) -> Result<Self> {
        // A circle in `whole` parts starts at entry `whole`. The first thirds of circles in 3 × 2^n follow.
        let circles = |entries: usize, factor: f64| {
            (0..entries).map(move |entry| {
                let whole = 1 << entry.max(1).ilog2();
                let (sine, cosine) =
                    (-TAU * (entry % whole) as f64 / (factor * whole as f64)).sin_cos();
                [cosine as f32, sine as f32]
            })
        };
        let roots: Vec<_> =
            circles(2 * LONGEST_LINE, 1.0).chain(circles(LONGEST_LINE / 2, 3.0)).collect();
        let roots = Scratch::with_words(gpu, "roots of unity", bytemuck::cast_slice(&roots))?;
        Ok(Self { sides, roots, spectrum: line_program(gpu, sides[1]).compile()? })
    }

    /// Starts a kernel that transforms along an axis.
    pub fn program<'a>(&self, gpu: &'a dyn Player, axis: Axis) -> Program<'a> {
        line_program(gpu, self.sides[axis as usize])
    }

    pub fn roots(&self) -> Span<'_> {
        self.roots.span()
    }

    pub fn plane_words(&self) -> usize {
        2 * self.sides[0] * self.sides[1]
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.roots.bytes()
    }

    /// Transforms the columns of planes whose rows have been transformed.
    pub fn spectrum<'a>(&'a self, steps: &mut Steps<'a>, planes: Planes<'a>) {
        let (groups, fft) = self.pass(Axis::Columns, planes);
        let args = spectrum::Args { roots: self.roots(), spectra: planes.spectra, fft };
        steps.dispatch(&self.spectrum, groups * planes.planes, args);
    }

    /// The workgroups that transform one plane of each tile along an axis, and their parameter.
    pub fn pass(&self, axis: Axis, planes: Planes) -> (usize, Transform) {
        let [width, height] = self.sides;
        let (length, across, lines) = match axis {
            Axis::Rows => (width, height, planes.rows),
            Axis::Columns => (height, width, width),
        };
        let (log, lines_per_group) =
            (length.trailing_zeros(), LONGEST_LINE / length.next_power_of_two());
        let groups = planes.tiles * lines.div_ceil(lines_per_group);
        let [factor, across, rows, planes] =
            [length >> log, across, planes.rows, planes.planes].map(|size| size as u32);
        (groups, Transform { factor, log, across, rows, planes })
    }
}

fn line_program(gpu: &dyn Player, length: usize) -> Program<'_> {
    let fixed_length = if gpu.tuning().fixed_fft { length as u32 } else { 0 };
    // Lines of 3 × 2^n values fill three quarters of a tile.
    let items = if fixed_length.is_power_of_two() || fixed_length == 0 { 8 } else { 6 };
    program(gpu, Shape { items, ..SHAPE }).rolled_for_fxc().with(lines::Constants { fixed_length })
}
