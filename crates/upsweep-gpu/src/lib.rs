//! The wgpu layer under [upsweep](https://docs.rs/upsweep): devices, buffer slices, kernels,
//! transfers, timing, and the WGSL that kernels share.
//!
//! Depend on `upsweep`, not on this crate. What `upsweep` re-exports is stable. The modules here
//! serve the project's own crates and change with them.

mod adapters;
mod device;
mod error;
mod guard;
mod slice;
mod unroll;

pub mod chain;
pub mod kernel;
pub mod program;
pub mod scratch;
pub mod snippet;
pub mod span;
pub mod steps;
pub mod texture;
pub mod timing;
pub mod transfer;
pub mod tuning;
pub mod wgsl;

pub use device::Gpu;
pub use error::GpuError;
pub use slice::{Len, Slice};
pub use wgpu;

type Result<T> = std::result::Result<T, GpuError>;
