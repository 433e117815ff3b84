//! What the primitives run on: the choice of a device, the CPU's vectors, threads and memory, and for a GPU the
//! checks that every plan makes and the chunks that slices go through.

#[cfg(feature = "gpu")]
mod auto;
pub mod blocking;
#[cfg(feature = "_planning")]
pub(crate) mod checks;
#[cfg(feature = "gpu")]
pub(crate) mod chunks;
#[cfg(feature = "gpu")]
pub mod cost;
pub mod cpu;
pub(crate) mod device;
pub mod helpers;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;
pub mod memory;
#[cfg(feature = "gpu")]
pub mod plan;
pub mod threads;
