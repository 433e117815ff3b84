//! Every primitive, through every path, against plain loops. One binary, so that the paths and
//! their compiled kernels are shared.

mod format_reader;
mod format_reader_numbers;
#[cfg(feature = "gpu")]
mod frames;
mod half_keys;
#[cfg(feature = "gpu")]
mod half_plans;
mod harness;
#[cfg(feature = "gpu")]
mod indirect;
mod inputs;
#[cfg(feature = "gpu")]
mod own_keys;
#[cfg(feature = "gpu")]
mod textures;

mod compress;
mod compress_numbers;
mod damaged;
mod float_scans;
mod generic_scan;
mod histogram;
mod large;
mod moves;
mod ordered;
mod reduce;
mod rle;
mod scan;
mod select;
mod sort;
#[cfg(feature = "gpu")]
mod sort_plans;
mod streams;
mod tiled;

#[cfg(feature = "gpu")]
mod block;
#[cfg(feature = "gpu")]
mod buckets;
#[cfg(feature = "gpu")]
mod compress_plans;
#[cfg(feature = "gpu")]
mod damaged_plans;
#[cfg(feature = "gpu")]
mod endurance;
#[cfg(feature = "gpu")]
mod faults;
#[cfg(feature = "gpu")]
mod histogram_plans;
#[cfg(feature = "gpu")]
mod more_plans;
#[cfg(feature = "gpu")]
mod plans;
#[cfg(feature = "gpu")]
mod recording;
#[cfg(feature = "gpu")]
mod refusals;
#[cfg(feature = "gpu")]
mod snippets;
#[cfg(feature = "gpu")]
mod subgroups;
#[cfg(feature = "gpu")]
mod submissions;
