//! Stopping a long call, for a host such as Python that must answer Ctrl-C.
//!
//! The host gives the threads that it lends a flag to watch. Once the flag is set, each of them unwinds at its
//! next [`checkpoint`], which frees what the call holds. Threads that watch no flag never unwind.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::{Gpu, GpuError, Result};

thread_local! {
    static FLAG: Cell<Option<&'static AtomicBool>> = const { Cell::new(None) };
}

/// What a cancelled call unwinds with.
pub struct Cancelled;

/// Makes this thread's calls stop whenever `flag` is set.
pub fn watch(flag: &'static AtomicBool) {
    FLAG.set(Some(flag));
}

/// Unwinds if this thread's flag is set. Call it between parts of a long job, with no shared lock held.
#[inline]
pub fn checkpoint() {
    if FLAG.get().is_some_and(|flag| flag.load(Ordering::Relaxed)) {
        std::panic::resume_unwind(Box::new(Cancelled));
    }
}

/// Blocks until `submission` has run, or without one all work so far. If the call is cancelled meanwhile, the
/// GPU finishes that work by itself.
pub(crate) fn wait(gpu: &Gpu, submission: Option<wgpu::SubmissionIndex>) -> Result<()> {
    let timeout = FLAG.get().map(|_| Duration::from_millis(100));
    loop {
        checkpoint();
        let wait = wgpu::PollType::Wait { submission_index: submission.clone(), timeout };
        match gpu.guarded(|| gpu.device().poll(wait))? {
            Err(wgpu::PollError::Timeout) if timeout.is_some() => {}
            outcome => return outcome.map(drop).map_err(GpuError::failed),
        }
    }
}
