//! Turns wgpu's two ways of failing, error scopes and panics, into values.
//!
//! Native scopes resolve at once. A browser's resolve later, so their errors come from a later call,
//! and at the latest from the next read.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::Mutex;

use wgpu::ErrorFilter;

use crate::blocking::now;
use crate::device::lock;
use crate::{Gpu, GpuError, Result};

type Verdict = Pin<Box<dyn Future<Output = Option<wgpu::Error>> + Send>>;

/// Scopes that a browser has yet to resolve, oldest first.
#[derive(Default)]
pub(crate) struct Unsettled(Mutex<VecDeque<Verdict>>);

/// Runs `work`, and reports what wgpu raised meanwhile.
pub(crate) fn guarded<T>(gpu: &Gpu, work: impl FnOnce() -> T) -> Result<T> {
    check_not_lost(gpu)?;
    in_scopes(gpu, work).map_err(|error| explained(gpu, error))
}

/// A lost device raises nothing itself, but what it made is invalid.
pub(crate) fn explained(gpu: &Gpu, error: GpuError) -> GpuError {
    // wgpu tells of some losses only when it is polled. A browser polls by itself.
    if gpu.info().backend != wgpu::Backend::BrowserWebGpu {
        let _ = in_scopes(gpu, || gpu.device().poll(wgpu::PollType::Poll));
    }
    check_not_lost(gpu).err().unwrap_or(error)
}

fn check_not_lost(gpu: &Gpu) -> Result<()> {
    gpu.shared.loss.get().map_or(Ok(()), |cause| Err(GpuError::Lost(cause.clone())))
}

fn in_scopes<T>(gpu: &Gpu, work: impl FnOnce() -> T) -> Result<T> {
    let scopes = [ErrorFilter::Internal, ErrorFilter::Validation, ErrorFilter::OutOfMemory]
        .map(|filter| gpu.device().push_error_scope(filter));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    close(gpu, scopes)?;
    outcome.map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        GpuError::failed(text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic"))
    })
}

fn close(gpu: &Gpu, [internal, validation, memory]: [wgpu::ErrorScopeGuard; 3]) -> Result<()> {
    // Memory comes first: a failed allocation makes later calls invalid as well.
    let verdicts = [memory, validation, internal].map(wgpu::ErrorScopeGuard::pop);
    if gpu.info().backend != wgpu::Backend::BrowserWebGpu {
        return verdicts.into_iter().try_for_each(|verdict| check(now(pin!(verdict)).flatten()));
    }
    let mut unsettled = lock(&gpu.shared.unsettled.0);
    unsettled.extend(verdicts.map(|verdict| Box::pin(verdict) as Verdict));
    while let Some(raised) = unsettled.front_mut().and_then(|verdict| now(verdict.as_mut())) {
        unsettled.pop_front();
        // The errors after one follow from it.
        check(raised).inspect_err(|_| unsettled.clear())?;
    }
    Ok(())
}

/// Waits for the verdict on all calls so far.
pub(crate) async fn settle(gpu: &Gpu) -> Result<()> {
    let verdicts = std::mem::take(&mut *lock(&gpu.shared.unsettled.0));
    for verdict in verdicts {
        check(verdict.await)?;
    }
    Ok(())
}

fn check(raised: Option<wgpu::Error>) -> Result<()> {
    match raised {
        None => Ok(()),
        Some(wgpu::Error::OutOfMemory { .. }) => Err(GpuError::OutOfMemory),
        Some(error) => Err(GpuError::failed(error)),
    }
}
