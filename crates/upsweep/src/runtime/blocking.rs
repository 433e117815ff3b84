//! What the blocking calls wait with, and are cancelled by.

#[cfg(not(feature = "gpu"))]
pub use pollster::block_on;
#[cfg(feature = "gpu")]
pub use upsweep_gpu::blocking::{block_on, may_wait};
#[cfg(feature = "gpu")]
pub use upsweep_gpu::cancel::checkpoint;
pub use upsweep_macros::blocking;

/// Only the Python package cancels calls, and it always has the GPU path.
#[cfg(not(feature = "gpu"))]
pub fn checkpoint() {}
