//! The device layer: each primitive over a whole array, as CUB's `Device*` classes are.
//!
//! Their kernels are in the crate's `shaders` folder, and are made of the block layer in `upsweep-gpu`. In each folder here:
//!
//! | | |
//! |---|---|
//! | `mod.rs` | the calls on slices, and in a small primitive the CPU path |
//! | `cpu.rs` | the CPU path |
//! | `kernels.rs` | the planning: which kernels it has, and what it dispatches. It knows nothing of wgpu |
//! | `gpu.rs` | the public plan, which checks its arguments and records those dispatches |
//! | `chunked.rs` | the same dispatches for host slices, and how the results of their chunks are joined |

mod by_index;
pub(crate) mod gather;
pub(crate) mod generic_scan;
pub(crate) mod histogram;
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

pub use self::by_index::{ByIndex, Source};
pub use self::histogram::thresholds::thresholds;
pub use self::reduce::cpu::{extreme_of, place_of_extreme};
#[cfg(feature = "_planning")]
pub use self::scan::kernels::ScanKernels;
pub use self::sort::comparison::RowSorter;
