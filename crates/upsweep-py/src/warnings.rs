//! Turns the library's warnings, such as that a GPU has failed, into Python's.

use std::ffi::CString;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeWarning;
use pyo3::prelude::*;

/// They come on the pool's threads, and are raised on the caller's.
struct Pending(Mutex<Vec<CString>>);

static PENDING: Pending = Pending(Mutex::new(Vec::new()));

impl log::Log for Pending {
    fn enabled(&self, about: &log::Metadata) -> bool {
        about.target() == "upsweep"
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let mut pending = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            pending.extend(CString::new(record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

pub fn listen() {
    if log::set_logger(&PENDING).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

pub fn raise(py: Python) -> PyResult<()> {
    let pending = std::mem::take(&mut *PENDING.0.lock().unwrap_or_else(PoisonError::into_inner));
    pending.iter().try_for_each(|text| PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), text, 2))
}
