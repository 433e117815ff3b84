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
//! `record` then adds work to the caller's encoder, and never submits, waits, reads back or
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

#[cfg(all(feature = "gpu", not(any(feature = "wgpu-30", feature = "wgpu-31"))))]
compile_error!("upsweep's feature `gpu` needs a version of wgpu: turn on `wgpu-30` or `wgpu-31`");

mod ans;
mod blocking;
mod check;
mod container;
mod cpu;
mod custom;
mod device;
mod element;
mod error;
mod fold;
mod gather;
mod histogram;
mod memory;
mod merge;
mod op;
mod records;
mod reduce;
mod rle;
mod scan;
mod search;
mod segments;
mod select;
mod sort;
mod threads;
mod top;

#[doc(hidden)]
pub mod parts;

pub use check::{CheckReport, CheckedCase};
pub use container::{CompressOptions, CompressedInfo, Damage, Method, max_compressed_len};
pub use custom::Item;
pub use device::Device;
pub use element::{Element, Integer, Sample, Word};
pub use error::{Error, Result};
pub use fold::{Operator, Prefix};
pub use histogram::{Bins, Counts, HistogramOptions};
pub use op::Op;
pub use rle::Runs;
pub use rle::tiled::TiledRuns;
pub use scan::ScanOptions;
pub use select::{Condition, Predicate};
pub use sort::SortOptions;

#[cfg(feature = "gpu")]
mod auto;
#[cfg(feature = "gpu")]
mod chunks;
#[cfg(feature = "gpu")]
mod cost;
#[cfg(feature = "gpu")]
mod lines;
#[cfg(feature = "gpu")]
mod plan;

#[cfg(feature = "gpu")]
pub use {
    container::gpu::{Compress, CompressBuilder, Decompress, DecompressBuilder, Report},
    fold::gpu::{
        ReduceWith, ReduceWithBuilder, ScanWith, ScanWithBuilder, SegmentedReduce,
        SegmentedReduceBuilder, SegmentedScan, SegmentedScanBuilder,
    },
    fold::keyed::{
        ReduceByKey, ReduceByKeyBuilder, ScanByKey, ScanByKeyBuilder, Unique, UniqueBuilder,
    },
    gather::gpu::{Gather, GatherBuilder, Scatter, ScatterBuilder},
    histogram::gpu::{Histogram, HistogramBuilder},
    merge::gpu::{Merge, MergeBuilder},
    records::gpu::{SelectRecords, SelectRecordsBuilder},
    reduce::gpu::{Reduce, ReduceBuilder},
    rle::decode::{RleDecode, RleDecodeBuilder},
    rle::encode::{RleEncode, RleEncodeBuilder},
    rle::tiled::gpu::{
        TiledRleDecode, TiledRleDecodeBuilder, TiledRleEncode, TiledRleEncodeBuilder,
    },
    scan::gpu::{Scan, ScanBuilder},
    search::gpu::{Search, SearchBuilder},
    select::gpu::{Keep, Select, SelectBuilder},
    select::indirect::{Indirect, IndirectArgs, IndirectArgsBuilder},
    select::sifter::{SelectWith, SelectWithBuilder},
    sort::gpu::{Sort, SortBuilder},
    sort::segmented::gpu::{SegmentedSort, SegmentedSortBuilder},
    top::gpu::{TopK, TopKBuilder},
    upsweep_gpu::{Gpu, GpuError, Len, Slice, wgpu},
};
