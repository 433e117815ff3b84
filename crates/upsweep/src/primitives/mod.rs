//! The device layer: each primitive over a whole array, as CUB's `Device*` classes are.
//!
//! Their kernels are made of the block layer, which is in `upsweep-gpu`. In each folder, `mod.rs` has the calls on
//! slices, and `gpu.rs` the plan.

pub(crate) mod fold;
pub(crate) mod gather;
pub(crate) mod histogram;
#[cfg(feature = "gpu")]
pub mod lines;
pub(crate) mod merge;
pub(crate) mod records;
pub(crate) mod reduce;
pub(crate) mod rle;
pub(crate) mod scan;
pub(crate) mod search;
pub(crate) mod segments;
pub(crate) mod select;
pub(crate) mod sort;
pub(crate) mod top;

#[cfg(feature = "gpu")]
pub use self::scan::kernels::ScanKernels;
