//! A product of spectra in three dispatches: rows, columns there and back, and rows back.
//!
//! Planes are complex. The lengths are parameters, so that one set of kernels serves them all, unless the tuning
//! has them compiled in.

use std::f64::consts::TAU;

use upsweep::{Gpu, Result};
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Steps};
use upsweep_gpu::tuning::{Shape, Tuning};

use super::LONGEST_LINE;
use crate::gpu::trusted;

/// The odd factors that a length may have.
pub(crate) const FACTORS: [usize; 2] = [1, 3];
/// A thread holds one butterfly of eight.
const SHAPE: Shape = Shape::new(LONGEST_LINE as u32 / 8, 8);

/// What a user adds to the kernels. The head of each kernel's file names what it needs.
pub(crate) struct Hooks {
    pub load: fn(Program) -> Program,
    pub product: fn(Program) -> Program,
    pub store: fn(Program) -> Program,
}

#[derive(Debug)]
pub(crate) struct Fft {
    pub sides: [usize; 2],
    roots: Scratch,
    rows: Kernel,
    spectrum: Kernel,
    product: Kernel,
    rows_back: Kernel,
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
    pub fn new(gpu: &Gpu, sides: [usize; 2], hooks: Hooks) -> Result<Self> {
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
        let tuning = Tuning::of(gpu);
        let program = |axis: usize, name, file| {
            let fixed = if tuning.fixed_fft { sides[axis] } else { 0 };
            // Lines of 3 × 2^n values fill three quarters of a tile.
            let items = if fixed.is_power_of_two() || fixed == 0 { 8 } else { 6 };
            trusted(gpu, name, Shape { items, ..SHAPE })
                .rolled_for_fxc()
                .typed("roots", "vec2<f32>")
                .typed("spectra", "vec2<f32>")
                .params(&["factor", "log", "across", "rows", "planes"])
                .constant("FIXED_LENGTH", fixed as u32)
                .constant("THIRDS", 2 * LONGEST_LINE as u32)
                .include(include_str!("lines.wgsl"))
                .include(file)
        };
        let columns = |name, file| program(1, name, file).include(include_str!("columns.wgsl"));
        let product = columns("product of spectra", include_str!("product.wgsl"));
        Ok(Self {
            sides,
            roots: Scratch::with_words(gpu, "roots of unity", bytemuck::cast_slice(&roots))?,
            rows: (hooks.load)(program(0, "transform rows", include_str!("rows.wgsl")))
                .compile()?,
            spectrum: columns("transform columns", include_str!("spectrum.wgsl")).compile()?,
            product: (hooks.product)(product.typed("others", "vec2<f32>").params(&["kept_rows"]))
                .compile()?,
            rows_back: (hooks.store)(program(
                0,
                "transform rows back",
                include_str!("rows_back.wgsl"),
            ))
            .compile()?,
        })
    }

    pub fn plane_words(&self) -> usize {
        2 * self.sides[0] * self.sides[1]
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.roots.bytes()
    }

    /// Fills the planes by the `load` hook, and transforms their rows.
    pub fn rows<'a, 's>(
        &'a self,
        steps: &'s mut Steps<'a>,
        planes: Planes<'a>,
    ) -> &'s mut Call<'a> {
        self.call(steps, &self.rows, 0, planes.tiles * planes.planes, planes)
    }

    /// Transforms their columns.
    pub fn spectrum<'a>(&'a self, steps: &mut Steps<'a>, planes: Planes<'a>) {
        self.call(steps, &self.spectrum, 1, planes.tiles * planes.planes, planes);
    }

    /// Transforms their columns, multiplies each tile by the spectra `others`, and takes the columns back.
    pub fn product<'a, 's>(
        &'a self,
        steps: &'s mut Steps<'a>,
        planes: Planes<'a>,
        others: Span<'a>,
        kept_rows: usize,
    ) -> &'s mut Call<'a> {
        let call = self.call(steps, &self.product, 1, planes.tiles, planes);
        call.bind("others", others).set("kept_rows", kept_rows as u32)
    }

    /// Takes the rows of each tile's product back, to the `store` hook.
    pub fn rows_back<'a, 's>(
        &'a self,
        steps: &'s mut Steps<'a>,
        planes: Planes<'a>,
    ) -> &'s mut Call<'a> {
        self.call(steps, &self.rows_back, 0, planes.tiles, planes)
    }

    fn call<'a, 's>(
        &'a self,
        steps: &'s mut Steps<'a>,
        kernel: &'a Kernel,
        axis: usize,
        count: usize,
        planes: Planes<'a>,
    ) -> &'s mut Call<'a> {
        let (length, across) = (self.sides[axis], self.sides[1 - axis]);
        let lines = if axis == 0 { planes.rows } else { across };
        let (log, lines_per_group) =
            (length.trailing_zeros(), LONGEST_LINE / length.next_power_of_two());
        steps
            .call(kernel, count * lines.div_ceil(lines_per_group))
            .bind_all([("roots", self.roots.span()), ("spectra", planes.spectra)])
            .set_sizes([
                ("factor", length >> log),
                ("across", across),
                ("rows", planes.rows),
                ("planes", planes.planes),
            ])
            .set("log", log)
    }
}
