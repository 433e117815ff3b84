//! The wgpu layer under [upsweep](https://docs.rs/upsweep): devices, buffer slices, kernels,
//! transfers, timing, and the WGSL that kernels share.
//!
//! Depend on `upsweep`, not on this crate. What `upsweep` re-exports is stable. The modules here
//! serve the project's own crates and change with them.

#![cfg(any(feature = "wgpu-30", feature = "wgpu-31"))]

// Of the versions asked for, the newest is the one in use.
#[cfg(not(feature = "wgpu-31"))]
pub extern crate naga30 as naga;
#[cfg(feature = "wgpu-31")]
pub extern crate naga31 as naga;
#[cfg(not(feature = "wgpu-31"))]
pub extern crate wgpu30 as wgpu;
#[cfg(feature = "wgpu-31")]
pub extern crate wgpu31 as wgpu;

mod adapters;
mod device;
#[cfg(feature = "testing")]
pub mod emulation;
mod error;
mod guard;
mod module;
mod names;
mod self_test;
mod slice;
mod unroll;

pub mod blocking;
pub mod cancel;
pub mod chain;
pub mod kernel;
pub mod program;
pub mod scratch;
pub mod snippet;
pub mod span;
pub mod steps;
pub mod submission;
pub mod texture;
pub mod timing;
pub mod transfer;
#[cfg(feature = "translate")]
pub mod translate;
pub mod tuning;
pub mod wgsl;

pub use device::Gpu;
pub use error::GpuError;
pub use slice::{Len, Slice};

/// The version of wgpu in use.
pub const WGPU_VERSION: u32 = if cfg!(feature = "wgpu-31") { 31 } else { 30 };

type Result<T> = std::result::Result<T, GpuError>;
