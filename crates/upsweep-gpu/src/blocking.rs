//! How blocking and asynchronous calls wait.
//!
//! Each call is written once, as a future. On native targets wgpu finishes nothing by itself: some thread must block
//! in it. A blocking call lends its own thread for that. An asynchronous call starts one, so that the executor can
//! run other tasks meanwhile.

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use futures_channel::oneshot;

use crate::{GpuError, Result};

thread_local! {
    static IS_BLOCKING: Cell<bool> = const { Cell::new(false) };
}

/// Runs the asynchronous form of a call to its end, on this thread.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    /// Restores the flag even if the call is cancelled.
    struct Outer(bool);

    impl Drop for Outer {
        fn drop(&mut self) {
            IS_BLOCKING.set(self.0);
        }
    }

    let _outer = Outer(IS_BLOCKING.replace(true));
    // Behind a pointer, the executor is compiled once for each type of result, and not for each call.
    pollster::block_on(pin!(work) as Pin<&mut dyn Future<Output = T>>)
}

/// Whether the call in hand could wait for a GPU. A blocking call in a browser cannot.
pub fn may_wait() -> bool {
    !(cfg!(target_family = "wasm") && IS_BLOCKING.get())
}

/// [`block_on`], except that in a browser it fails where it would have had to wait.
pub(crate) fn wait_for<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    if cfg!(target_family = "wasm") {
        return now(pin!(work)).unwrap_or(Err(GpuError::CannotBlock));
    }
    block_on(work)
}

/// Runs work that blocks inside wgpu, without holding up an executor.
pub(crate) async fn unblocked<T: Send + 'static, F: Future<Output = Result<T>>>(
    work: impl FnOnce() -> F + Send + 'static,
) -> Result<T> {
    if cfg!(target_family = "wasm") || IS_BLOCKING.get() {
        return work().await;
    }
    let (sender, outcome) = oneshot::channel();
    let thread = std::thread::Builder::new().name("upsweep wait".to_owned());
    thread.spawn(move || drop(sender.send(block_on(work())))).map_err(GpuError::failed)?;
    outcome.await.map_err(GpuError::failed)?
}

/// The output of `future`, if it is ready at once.
pub(crate) fn now<F: Future + ?Sized>(future: Pin<&mut F>) -> Option<F::Output> {
    match future.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}
