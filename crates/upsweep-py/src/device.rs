//! Devices, and running work on them without the GIL.

use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use upsweep::{Error, Gpu, GpuError};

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
    on_pool(py, &mut || result = work.take().map(|work| work()))?;
    result.expect("the pool ran the work").map_err(exception)
}

/// A forked child has none of its parent's threads, so each process gets a pool of its own.
fn on_pool(py: Python, work: &mut (dyn FnMut() + Send)) -> PyResult<()> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let pool = match *slot {
        Some((owner, pool)) if owner == std::process::id() => pool,
        _ => {
            let built = ThreadPoolBuilder::new().build();
            let pool = built.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
            slot.insert((std::process::id(), Box::leak(Box::new(pool)))).1
        }
    };
    drop(slot);
    py.detach(|| pool.install(work));
    crate::warnings::raise(py)
}

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::OutOfMemory { .. }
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
