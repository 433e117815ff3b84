//! Reduce, scan, histogram, select, radix sort, run lengths and rANS compression, on any GPU that
//! wgpu drives and on any CPU, with the same results on all of them.
//!
//! # Slices: one call, any device
//!
//! ```
//! use upsweep::{Bins, Device, Predicate};
//!
//! let device = Device::auto();
//! let mut depths = vec![0.7_f32, 0.1, 0.4, 0.9];
//! device.sort(&mut depths)?;
//! assert_eq!(device.select_if(&depths, Predicate::less(0.5))?, [0.1, 0.4]);
//! assert_eq!(device.exclusive_scan(&[3_u32, 1, 4])?, [0, 3, 4]);
//! assert_eq!(device.histogram(&depths, Bins::even(2, 0.0, 1.0))?.counts(), [2, 2]);
//! # Ok::<(), upsweep::Error>(())
//! ```
//!
//! See [`Device`] for all of them.
//!
//! # Plans: inside a frame
//!
//! A plan is built once for a capacity, which compiles its kernels and allocates its scratch. Its
//! `record` then adds work to the caller's encoder or compute pass, and never submits, waits, reads back or
//! compiles. A plan can be recorded many times into one encoder, with different buffers and
//! lengths, and a length can be one that an earlier step left on the GPU.
//!
//! ```
//! # #[cfg(feature = "gpu")] {
//! use upsweep::{Gpu, Keep, Len, Predicate, Select, Slice, Sort};
//!
//! # let opened = Gpu::new()?;
//! # let (device, queue) = (opened.device(), opened.queue());
//! let gpu = Gpu::from_wgpu(device, queue);
//! let cull = Select::<f32>::builder().capacity(5).build(&gpu)?;
//! let sort = Sort::<f32>::builder().values::<u32>().descending().capacity(5).build(&gpu)?;
//!
//! let all = gpu.upload(&[2.0_f32, -1.0, 7.0, -3.0, 5.0])?;
//! let (depths, ids) = (gpu.upload(&[0.0_f32; 5])?, gpu.upload(&[0_u32; 5])?);
//! let visible = gpu.upload(&[0_u32])?;
//!
//! let mut encoder = device.create_command_encoder(&Default::default());
//! let in_front = Keep::when(&all, Predicate::greater(0.0_f32));
//! cull.record(&mut encoder, &all, in_front, &depths, &visible, Len::All)?;
//! cull.record_indices(&mut encoder, in_front, &ids, &visible, Len::All)?;
//! sort.record(&mut encoder, &depths, &ids, Len::OnGpu(Slice::new(&visible)))?;
//! queue.submit([encoder.finish()]);
//!
//! assert_eq!(gpu.download(Slice::<u32>::new(&ids).range(..3))?, [2, 4, 0]);
//! # }
//! # Ok::<(), upsweep::Error>(())
//! ```
//!
//! # Block primitives: inside your own kernel
//!
//! The plans' kernels are made of WESL modules for a workgroup's reduction, scan, ranking and sort, and for the
//! look-back between workgroups. `BlockShader` links those into a kernel of your own.
//!
//! # Features
//!
//! | | |
//! |---|---|
//! | `wgpu-30` (default), `wgpu-31` | The GPU path and the plans, on that version of wgpu. Of several, the newest is used |
//! | `gpu` | The same, for a library that leaves the version to the program |
//!
//! With none of them, [`Device`] runs on the CPU.
//!
//! Cargo merges features across a build. If any crate in it turns on `wgpu-31`, every type here is wgpu 31's, also for
//! a crate that uses wgpu 30, which then fails to compile with mismatched types. So a library should ask only for `gpu`.

// With planning alone, not all of it is called.
#![cfg_attr(all(feature = "_planning", not(feature = "gpu")), allow(dead_code, unused_imports))]

#[cfg(all(feature = "gpu", not(any(feature = "wgpu-30", feature = "wgpu-31"))))]
compile_error!("upsweep's feature `gpu` needs a version of wgpu: turn on `wgpu-30` or `wgpu-31`");

// `#[blocking]` names this crate in the code that it writes.
extern crate self as upsweep;

mod types;

#[cfg(feature = "gpu")]
mod block;
#[cfg(feature = "_planning")]
upsweep_gpu::shaders!();

// The project's other crates build on parts of these. Only what is re-exported below is stable.
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod compress;
#[cfg(feature = "_planning")]
#[doc(hidden)]
pub mod planning;
#[doc(hidden)]
pub mod primitives;
#[doc(hidden)]
pub mod runtime;

pub use check::{CheckReport, CheckedCase};
pub use compress::container::{CompressOptions, CompressedInfo, Method, max_compressed_len};
pub use compress::numbers::NumberType;
pub use half::{bf16, f16};
pub use primitives::generic_scan::{Operator, Prefix};
pub use primitives::histogram::weighted::WeightedCounts;
pub use primitives::histogram::{Bins, Counts, HistogramOptions};
pub use primitives::rle::Runs;
pub use primitives::rle::tiled::TiledRuns;
pub use primitives::scan::ScanOptions;
pub use primitives::select::{Condition, Predicate};
pub use runtime::device::Device;
pub use types::custom::Item;
pub use types::damage::Damage;
pub use types::element::{Element, Integer, Number, Sample, SortKey, Word};
pub use types::error::{Error, Result};
pub use types::op::Op;
pub use types::order::SortOptions;

#[cfg(feature = "gpu")]
pub use {
    block::{BlockShader, BlockShaderBuilder},
    compress::container::gpu::{Compress, CompressBuilder, Decompress, DecompressBuilder, Report},
    primitives::gather::gpu::{Gather, GatherBuilder, Scatter, ScatterBuilder},
    primitives::generic_scan::gpu::{
        ReduceWith, ReduceWithBuilder, ScanWith, ScanWithBuilder, SegmentedReduce,
        SegmentedReduceBuilder, SegmentedScan, SegmentedScanBuilder,
    },
    primitives::generic_scan::keyed::{
        ReduceByKey, ReduceByKeyBuilder, ScanByKey, ScanByKeyBuilder, Unique, UniqueBuilder,
    },
    primitives::histogram::gpu::{Histogram, HistogramBuilder},
    primitives::merge::gpu::{Merge, MergeBuilder},
    primitives::records::gpu::{SelectRecords, SelectRecordsBuilder},
    primitives::reduce::gpu::{Reduce, ReduceBuilder},
    primitives::rle::decode::{RleDecode, RleDecodeBuilder},
    primitives::rle::encode::{RleEncode, RleEncodeBuilder},
    primitives::rle::expand::{Expand, ExpandBuilder},
    primitives::rle::tiled::gpu::{
        TiledRleDecode, TiledRleDecodeBuilder, TiledRleEncode, TiledRleEncodeBuilder,
    },
    primitives::scan::gpu::{Scan, ScanBuilder},
    primitives::search::gpu::{Search, SearchBuilder},
    primitives::select::gpu::{Keep, Select, SelectBuilder},
    primitives::select::indirect::{IndirectArgs, IndirectArgsBuilder},
    primitives::select::indirect_kernel::Indirect,
    primitives::select::select_with::{SelectWith, SelectWithBuilder},
    primitives::sort::by_key::{SortBy, SortByBuilder},
    primitives::sort::gpu::{Sort, SortBuilder},
    primitives::sort::segmented::gpu::{SegmentedSort, SegmentedSortBuilder},
    primitives::top::gpu::{TopK, TopKBuilder},
    upsweep_gpu::{
        Arguments, Background, Gpu, GpuError, Len, Recorder, Recording, SharedScratch, Slice, wgpu,
    },
};
