//! Arrays that stay on a GPU. Their methods are those of [`crate::host::Host`].

mod memory;
mod plans;

use pyo3::prelude::*;
use upsweep::{Bins, GpuError, Result};
use upsweep_gpu::timing;

use crate::axis::Axis;
use crate::device::{Device, run};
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
        on_gpu!(py, &self.0, T => plans::search::<T>(&self.0, &queries.0, right)).map(Self)
    }

    fn take(&self, py: Python, indices: &Self) -> PyResult<Self> {
        on_gpu!(py, &self.0, T => plans::take::<T>(&self.0, &indices.0)).map(Self)
    }

    fn flatnonzero(&self, py: Python) -> PyResult<Self> {
        on_gpu!(py, &self.0, T => plans::flatnonzero::<T>(&self.0)).map(Self)
    }

    fn histogram<'py>(
        &self,
        py: Python<'py>,
        edges: numpy::PyReadonlyArray1<f64>,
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
