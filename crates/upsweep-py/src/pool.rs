//! The threads that calls run on, and Ctrl-C.
//!
//! Python runs signal handlers only on its main thread, and only while that holds the GIL. So the main thread hands
//! its call to a pool, and looks for signals while it waits. That pool is its own, so that cancelling everything on
//! it stops no other thread's call.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use rayon::{ThreadPool, ThreadPoolBuilder};
use upsweep_gpu::cancel::{self, Cancelled};

use crate::device::exception;

static IS_CANCELLED: AtomicBool = AtomicBool::new(false);

/// Runs `work` without the GIL. If a signal handler raises, the work is stopped and that exception returned.
pub fn run(py: Python, work: &mut (dyn FnMut() + Send)) -> PyResult<()> {
    // Even a small job allocates, and would abort in a process that is at its limit.
    upsweep::runtime::memory::check_available(0).map_err(exception)?;
    let is_main = is_main_thread(py)?;
    let pool = pool(is_main)?;
    match is_main {
        true => py.detach(|| run_until_signal(pool, work))?,
        false => py.detach(|| pool.install(work)),
    }
    crate::warnings::raise(py)
}

fn run_until_signal(pool: &ThreadPool, work: &mut (dyn FnMut() + Send)) -> PyResult<()> {
    const PATIENCE: Duration = Duration::from_millis(50);
    let ((sender, outcome), mut signal) = (sync_channel(1), Ok(()));
    // The scope does not end before the work has, so the arrays that it borrows outlive it.
    let outcome = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(catch_unwind(AssertUnwindSafe(work)))));
        loop {
            match outcome.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) if signal.is_ok() => {
                    signal = Python::attach(|py| py.check_signals());
                    IS_CANCELLED.store(signal.is_err(), Ordering::Relaxed);
                }
                Err(RecvTimeoutError::Timeout) => {}
                ended => break ended,
            }
        }
    });
    IS_CANCELLED.store(false, Ordering::Relaxed);
    match outcome {
        Ok(Err(panic)) if !panic.is::<Cancelled>() => resume_unwind(panic),
        _ => signal,
    }
}

fn is_main_thread(py: Python) -> PyResult<bool> {
    static MAIN_THREAD: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static CURRENT_THREAD: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let main = MAIN_THREAD.import(py, "threading", "main_thread")?.call0()?;
    Ok(main.is(CURRENT_THREAD.import(py, "threading", "current_thread")?.call0()?))
}

/// A forked child has none of its parent's threads, so each process gets pools of its own.
pub fn pool(is_main: bool) -> PyResult<&'static ThreadPool> {
    static POOLS: Mutex<[Option<(u32, &ThreadPool)>; 2]> = Mutex::new([None; 2]);
    let slot = &mut POOLS.lock().unwrap_or_else(PoisonError::into_inner)[usize::from(is_main)];
    if let Some((_, pool)) = slot.filter(|&(owner, _)| owner == std::process::id()) {
        return Ok(pool);
    }
    upsweep::runtime::memory::check_available(0).map_err(exception)?;
    let builder = ThreadPoolBuilder::new().start_handler(move |_| {
        if is_main {
            cancel::watch(&IS_CANCELLED);
        }
    });
    let pool = builder
        .build()
        .map_err(|error| PyMemoryError::new_err(format!("cannot start threads: {error}")))?;
    Ok(slot.insert((std::process::id(), Box::leak(Box::new(pool)))).1)
}
