//! The layer under [upsweep](https://docs.rs/upsweep)'s primitives.
//!
//! | | |
//! |---|---|
//! | `shaders/block` | the block primitives, which kernels are made of |
//! | [`plan`] | a plan's work as plain data: kernels, bindings, parameters and dispatches. It needs neither wgpu nor naga |
//! | `player`, `pipeline`, `bind_groups` | play that data to wgpu |
//! | the rest | opening a device, transfers, submissions and timing |
//!
//! Depend on `upsweep`, not on this crate. What `upsweep` re-exports is stable. The modules here
//! serve the project's own crates and change with them.

// The code that `build.rs` writes names this crate.
extern crate self as upsweep_gpu;

// Of the versions asked for, the newest is the one in use.
#[cfg(all(any(feature = "wgpu-30", feature = "_naga"), not(feature = "wgpu-31")))]
pub extern crate naga30 as naga;
#[cfg(feature = "wgpu-31")]
pub extern crate naga31 as naga;
#[cfg(all(feature = "wgpu-30", not(feature = "wgpu-31")))]
pub extern crate wgpu30 as wgpu;
#[cfg(feature = "wgpu-31")]
pub extern crate wgpu31 as wgpu;

mod error;
pub mod plan;

crate::shaders!();

pub use error::GpuError;

#[cfg(feature = "_wgpu")]
mod adapters;
#[cfg(feature = "_wgpu")]
mod arguments;
#[cfg(feature = "_wgpu")]
mod bind_groups;
#[cfg(feature = "_wgpu")]
pub mod blocking;
#[cfg(feature = "_wgpu")]
pub mod building;
#[cfg(feature = "_wgpu")]
pub mod cancel;
#[cfg(feature = "_wgpu")]
mod device;
#[cfg(feature = "_wgpu")]
mod guard;
#[cfg(feature = "_wgpu")]
mod module;
#[cfg(feature = "_wgpu")]
mod pipeline;
#[cfg(feature = "_wgpu")]
mod player;
#[cfg(feature = "_wgpu")]
mod recorder;
#[cfg(feature = "_wgpu")]
mod self_test;
#[cfg(feature = "_wgpu")]
mod shared_scratch;
#[cfg(feature = "_wgpu")]
mod slice;
#[cfg(feature = "_snippets")]
pub mod snippet;
#[cfg(feature = "_wgpu")]
pub mod submission;
#[cfg(feature = "_wgpu")]
pub mod texture;
#[cfg(feature = "_wgpu")]
pub mod timing;
#[cfg(feature = "_wgpu")]
pub mod transfer;
#[cfg(all(feature = "translate", feature = "_wgpu"))]
pub mod translate;
#[cfg(feature = "_snippets")]
mod variables;

#[cfg(feature = "_wgpu")]
pub use {
    arguments::Arguments,
    building::Background,
    device::Gpu,
    recorder::{Recorder, Recording},
    shared_scratch::SharedScratch,
    slice::{Len, OwnedSlice, Slice},
};

#[cfg(all(feature = "_wgpu", feature = "testing"))]
pub use device::{bind_groups_made, compiled_kernels};

/// The version of wgpu in use.
pub const WGPU_VERSION: u32 = if cfg!(feature = "wgpu-31") { 31 } else { 30 };

type Result<T> = std::result::Result<T, GpuError>;
