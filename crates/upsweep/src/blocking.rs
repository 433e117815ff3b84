//! What the blocking calls wait with.

#[cfg(not(feature = "gpu"))]
pub use pollster::block_on;
#[cfg(feature = "gpu")]
pub use upsweep_gpu::blocking::{block_on, may_wait};
