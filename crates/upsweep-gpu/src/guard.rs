//! Turns wgpu's two ways of failing, error scopes and panics, into values.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use wgpu::ErrorFilter;

use crate::{GpuError, Result};

/// Runs `work`, and reports what wgpu raised meanwhile.
///
/// Native scopes resolve at once. A browser's resolve later, and its errors never panic, so they
/// are not waited for.
pub(crate) fn guarded<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> Result<T> {
    let [internal, validation, memory] =
        [ErrorFilter::Internal, ErrorFilter::Validation, ErrorFilter::OutOfMemory]
            .map(|filter| device.push_error_scope(filter));
    let outcome = catch_unwind(AssertUnwindSafe(work));

    // Memory comes first: a failed allocation makes later calls invalid as well.
    let raised = [memory, validation, internal].map(|scope| {
        match pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(error) => error,
            Poll::Pending => None,
        }
    });
    match raised.into_iter().flatten().next() {
        Some(wgpu::Error::OutOfMemory { .. }) => Err(GpuError::OutOfMemory),
        Some(error) => Err(GpuError::failed(error)),
        None => outcome.map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            GpuError::failed(text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic"))
        }),
    }
}
