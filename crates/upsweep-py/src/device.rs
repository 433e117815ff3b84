//! Devices, and running work on them without the GIL.

use std::io::ErrorKind;

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use upsweep::runtime::helpers::on_this_thread;
use upsweep::{Error, Gpu, GpuError, Op};

type Named<T> = Vec<(&'static str, T)>;

#[pyclass(frozen, module = "upsweep._native")]
pub struct Device {
    pub inner: upsweep::Device,
    /// Set if a GPU was asked for by name.
    pub gpu: Option<Gpu>,
}

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python, name: &str) -> PyResult<Self> {
        crate::warnings::listen();
        let gpu = match name {
            "auto" => return Ok(Self { inner: upsweep::Device::auto(), gpu: None }),
            "cpu" => return Ok(Self { inner: upsweep::Device::cpu(), gpu: None }),
            "gpu" => run(py, || Ok(Gpu::new()?))?,
            _ => run(py, || Ok(Gpu::named(name)?))?,
        };
        Ok(Self { inner: gpu.clone().into(), gpu: Some(gpu) })
    }

    /// Known answers: the report's text, its facts, and each case's name and fault.
    fn check(&self, py: Python) -> PyResult<(String, Named<String>, Named<Option<String>>)> {
        let report = run(py, || upsweep_codec::check(&self.inner))?;
        let facts = report.facts().map(|(name, value)| (name, value.to_owned()));
        let cases = report.cases().iter().map(|case| (case.name, case.fault.clone()));
        Ok((report.to_string(), facts.collect(), cases.collect()))
    }

    /// The most bytes of an array on this GPU.
    #[getter]
    fn largest_array(&self) -> Option<u64> {
        self.gpu.as_ref().map(|gpu| upsweep_gpu::plan::Player::profile(gpu).max_bytes)
    }

    #[getter]
    fn adapter(&self) -> Option<&str> {
        self.gpu.as_ref().map(|gpu| gpu.info().name.as_str())
    }
}

#[pyfunction]
pub fn adapters(py: Python) -> Vec<String> {
    py.detach(|| Gpu::adapters().iter().map(|adapter| adapter.get_info().name).collect())
}

pub fn run<R: Send>(py: Python, work: impl FnOnce() -> upsweep::Result<R> + Send) -> PyResult<R> {
    let (mut work, mut result) = (Some(work), None);
    crate::pool::run(py, &mut || result = work.take().map(|work| work()))?;
    result.expect("the pool ran the work").map_err(exception)
}

/// [`run`], for work that takes about so long on one thread. A short job stays on the caller's, and Ctrl-C waits for it.
pub fn run_for<R: Send>(
    py: Python,
    nanos: f32,
    work: impl FnOnce() -> upsweep::Result<R> + Send,
) -> PyResult<R> {
    // The shortest would be over before a helper had woken.
    let helpers = match nanos {
        ..140_000.0 => None,
        ..20_000_000.0 => Some(crate::pool::pool(false)?),
        _ => return run(py, work),
    };
    let result = py.detach(|| on_this_thread(helpers, work));
    crate::warnings::raise(py)?;
    result.map_err(exception)
}

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::OutOfMemory { .. }
        | Error::Read { kind: ErrorKind::OutOfMemory, .. }
        | Error::Write { kind: ErrorKind::OutOfMemory, .. }
        | Error::Gpu(GpuError::OutOfMemory | GpuError::HostOutOfMemory { .. }) => {
            PyMemoryError::new_err(message)
        }
        Error::UnsupportedOnGpu { .. } => PyTypeError::new_err(message),
        Error::Gpu(GpuError::NoAdapter | GpuError::Lost(_) | GpuError::Failed(_)) => {
            PyRuntimeError::new_err(message)
        }
        _ => PyValueError::new_err(message),
    }
}

/// The choice that an argument names.
pub fn choice<T: Copy>(argument: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|choice| choice.0 == name);
    found.map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        PyValueError::new_err(format!("{argument} must be one of {names:?}, not {name:?}"))
    })
}

pub fn operator(name: &str) -> PyResult<Op> {
    choice("op", name, &[("sum", Op::Sum), ("min", Op::Min), ("max", Op::Max)])
}
