//! The container on a GPU.
//!
//! The block kernels work through a list of jobs. For slices the host makes that list, and for plans
//! a kernel does, from lengths or an index that are on the GPU.

mod compress;
pub mod crc;
mod decoding;
mod decompress;
mod encoding;
mod job;
mod report;

use upsweep_gpu::tuning::Shape;

pub use self::compress::{Compress, CompressBuilder};
pub(super) use self::decoding::Decoding;
pub use self::decompress::{Decompress, DecompressBuilder};
pub(super) use self::encoding::{Encoding, room_for};
pub(super) use self::job::{JOB_WORDS, Job};
pub use self::report::Report;

/// A thread for each symbol, which is also a team for each stream of a block.
const WORKGROUP: u32 = 256;
/// Eight loads in flight from each thread keep memory busy.
const SHAPE: Shape = Shape::new(WORKGROUP, 8);
