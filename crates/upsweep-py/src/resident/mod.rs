//! Arrays that stay on a GPU. Their methods are those of [`crate::host::Host`].

mod elements;
mod memory;
mod plans;
mod selection;
mod tallies;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use upsweep::shaders::arrays::combine::{COMPARE, LOGIC};
use upsweep::{Bins, GpuError, Result};
use upsweep_gpu::timing;

use crate::axis::Axis;
use crate::device::{Device, operator, run};
use crate::numbers::{Array, Number, Object, borrow, dtype_of, flat, typed};
use memory::Memory;

#[pyclass(frozen, module = "upsweep._native")]
pub struct Resident(Memory);

/// Runs `$body` without the GIL, with `$T` as the type of the elements. It waits for the GPU, so that a
/// failure is raised by the call that met it, and scratch is freed before the next.
macro_rules! on_gpu {
    ($py:expr, $memory:expr, $T:ident => $body:expr) => {
        typed!($memory.dtype, [u32, i32, f32, u64, i64, f64], $T => run($py, || finished($memory, $body)))
    };
}

fn finished<R>(memory: &Memory, result: Result<R>) -> Result<R> {
    timing::wait(&memory.gpu)?;
    result
}

#[pymethods]
impl Resident {
    #[new]
    fn new(device: &Device, array: Array) -> PyResult<Self> {
        typed!(dtype_of(&array), [u32, i32, f32, u64, i64, f64], T => {
            let borrowed = borrow::<T>(&array)?;
            let values = borrowed.as_slice()?;
            run(array.py(), || Memory::upload(device.gpu.as_ref().ok_or(GpuError::NoAdapter)?, values)).map(Self)
        })
    }

    fn __len__(&self) -> usize {
        self.0.len
    }

    fn download<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        typed!(self.0.dtype, [u32, i32, f32, u64, i64, f64], T => Ok(flat(py, run(py, || self.0.download::<T>())?)))
    }

    fn sum(&self, py: Python, axis: Axis) -> PyResult<Self> {
        on_gpu!(py, &self.0, T => plans::sum::<T>(&self.0, axis)).map(Self)
    }

    fn extreme(&self, py: Python, axis: Axis, highest: bool) -> PyResult<Self> {
        on_gpu!(py, &self.0, T => plans::extreme::<T>(&self.0, axis, highest)).map(Self)
    }

    fn bounds<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        typed!(self.0.dtype, [u32, i32, f32, u64, i64, f64], T => {
            let end = |highest| plans::extreme::<T>(&self.0, Axis(self.0.len, 1), highest)?.download::<T>();
            Ok(flat(py, run(py, || Ok([end(false)?, end(true)?].concat()))?))
        })
    }

    fn place(&self, py: Python, axis: Axis, highest: bool) -> PyResult<Self> {
        on_gpu!(py, &self.0, T => plans::place::<T>(&self.0, axis, highest)).map(Self)
    }

    fn cumsum(&self, py: Python, axis: Axis, widen: bool) -> PyResult<Self> {
        on_gpu!(py, &self.0, T => {
            if widen { plans::cumsum::<<T as Number>::Wide>(&self.0, axis) } else { plans::cumsum::<T>(&self.0, axis) }
        }).map(Self)
    }

    fn sort(&self, py: Python, axis: Axis) -> PyResult<Self> {
        on_gpu!(py, &self.0, T => plans::sort::<T>(&self.0, axis)).map(Self)
    }

    fn argsort(&self, py: Python, axis: Axis) -> PyResult<Self> {
        on_gpu!(py, &self.0, T => plans::argsort::<T>(&self.0, axis)).map(Self)
    }

    fn top_k(
        &self,
        py: Python,
        top: usize,
        largest: bool,
        row_len: usize,
    ) -> PyResult<(Self, Self)> {
        on_gpu!(py, &self.0, T => plans::top_k::<T>(&self.0, top, largest, row_len)).map(pair)
    }

    fn search(&self, py: Python, queries: &Self, right: bool) -> PyResult<Self> {
        on_gpu!(py, &self.0, T => plans::search::<T>(&self.0, &queries.0, right)?.flat_as::<i64>())
            .map(Self)
    }

    /// For each line in turn, the elements at `count` ranks, which are the same for all lines or so many for each.
    fn ranked(
        &self,
        py: Python,
        axis: Axis,
        ranks: PyReadonlyArray1<usize>,
        count: usize,
    ) -> PyResult<Self> {
        let ranks = ranks.as_slice()?;
        on_gpu!(py, &self.0, T => selection::ranked::<T>(&self.0, axis, ranks, count)).map(Self)
    }

    /// [`elements::view`].
    fn view(
        &self,
        py: Python,
        first: usize,
        axes: Vec<(usize, isize)>,
        indices: Option<(PyRef<Self>, usize)>,
    ) -> PyResult<Self> {
        let indices = indices.as_ref().map(|(indices, len)| (&indices.0, *len));
        on_gpu!(py, &self.0, T => elements::view::<T>(&self.0, first, &axes, indices)).map(Self)
    }

    /// The elements as numbers of so many `bits`, which are stored as `dtype`.
    fn converted(&self, py: Python, dtype: &str, bits: u32) -> PyResult<Self> {
        typed!(dtype, [u32, i32, f32, u64, i64, f64], T => run(py, || finished(&self.0, elements::converted::<T>(&self.0, bits)))).map(Self)
    }

    /// Whether each pair has one of these outcomes, as a bit each: less, equal, greater or unordered.
    fn compared(&self, py: Python, other: &Self, outcomes: u32) -> PyResult<Self> {
        run(py, || finished(&self.0, elements::combined(&self.0, &other.0, COMPARE, outcomes)))
            .map(Self)
    }

    /// Whether each pair of bools has one of these sums, as a bit each.
    fn logic(&self, py: Python, other: &Self, sums: u32) -> PyResult<Self> {
        run(py, || finished(&self.0, elements::combined(&self.0, &other.0, LOGIC, sums))).map(Self)
    }

    /// The table of a histogram in C order. Each axis has one more bin at each end, for what is in no other.
    #[staticmethod]
    fn binned(
        py: Python,
        axes: Vec<(PyRef<Self>, PyReadonlyArray1<f64>)>,
        weights: Option<(PyRef<Self>, char)>,
    ) -> PyResult<Self> {
        let (mut indices, mut slots) = (None, 1);
        for (samples, edges) in &axes {
            let (samples, edges, earlier) = (&samples.0, edges.as_slice()?, indices.take());
            indices =
                Some(on_gpu!(py, samples, T => tallies::slots::<T>(samples, edges, earlier))?);
            slots *= edges.len() + 1;
        }
        Self(indices.expect("there is an axis")).tally(py, (0, slots), weights, "sum")
    }

    /// Each slot's count, or its `values` combined as the 64-bit type of their kind. The slots start at 0.
    fn tally(
        &self,
        py: Python,
        range: (i128, usize),
        values: Option<(PyRef<Self>, char)>,
        op: &str,
    ) -> PyResult<Self> {
        let (indices, slots, op) = (&self.0, range.1, operator(op)?);
        let Some((values, kind)) = &values else {
            return run(py, || finished(indices, tallies::counts(indices, slots))).map(Self);
        };
        let (values, dtype) = (
            &values.0,
            if *kind == 'f' {
                f64::DTYPE
            } else if *kind == 'i' {
                i64::DTYPE
            } else {
                u64::DTYPE
            },
        );
        typed!(dtype, [u64, i64, f64], V => run(py, || {
            finished(indices, tallies::reduced::<V>(indices, slots, &elements::converted::<V>(values, 64)?, op))
        })).map(Self)
    }

    fn distinct(&self, py: Python) -> PyResult<Self> {
        Ok(self.unique(py)?.0)
    }

    fn flatnonzero(&self, py: Python) -> PyResult<Self> {
        on_gpu!(py, &self.0, T => plans::flatnonzero::<T>(&self.0)).map(Self)
    }

    fn histogram<'py>(
        &self,
        py: Python<'py>,
        edges: PyReadonlyArray1<f64>,
    ) -> PyResult<Object<'py>> {
        let edges = edges.as_slice()?;
        let (bins, count) = (Bins::edges(edges), edges.len().saturating_sub(1));
        Ok(flat(py, on_gpu!(py, &self.0, T => plans::histogram::<T>(&self.0, bins, count))?))
    }

    fn unique(&self, py: Python) -> PyResult<(Self, Self)> {
        on_gpu!(py, &self.0, T => plans::unique::<T>(&self.0)).map(pair)
    }
}

fn pair((first, second): (Memory, Memory)) -> (Resident, Resident) {
    (Resident(first), Resident(second))
}
