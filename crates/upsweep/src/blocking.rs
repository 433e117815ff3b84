//! What the blocking calls wait with. A browser cannot wait, so there they keep off the GPU.

use std::cell::Cell;

thread_local! {
    static MUST_NOT_WAIT: Cell<bool> = const { Cell::new(false) };
}

/// Runs the asynchronous form of a call to its end.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    let outer = MUST_NOT_WAIT.replace(cfg!(target_family = "wasm"));
    let outcome = pollster::block_on(work);
    MUST_NOT_WAIT.set(outer);
    outcome
}

/// Whether the call in hand could wait for a GPU.
#[cfg_attr(not(feature = "gpu"), expect(dead_code))]
pub(crate) fn may_wait() -> bool {
    !MUST_NOT_WAIT.get()
}
