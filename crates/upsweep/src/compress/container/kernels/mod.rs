//! The container's kernels.
//!
//! They work through a list of jobs, as `job.wesl` describes. For slices the host makes that list, and for plans a
//! kernel does, from lengths or an index that are on the GPU.

pub mod crc;
mod decoding;
mod encoding;
mod files;
mod numbers;
mod report;

use upsweep_gpu::plan::Shape;
use upsweep_gpu::same_constants;

pub use self::decoding::Codings;
pub(super) use self::decoding::Decoding;
pub(super) use self::encoding::{Encoding, Files, staging_words};
pub use self::files::FileDecoding;
pub use self::report::Report;
use super::format::{BLOCK_LEN, Coding, FIRST_TYPE, HEADER_BYTES, MAGIC, METHODS, VERSION};
use crate::compress::ans;
use crate::shaders::compress::{job, list_blocks};
use crate::shaders::rans::{step, streams};

/// A thread for each symbol is also a warp for each stream of a block. Eight loads in flight from each thread keep
/// memory busy.
pub(super) const SHAPE: Shape = Shape::new(256, 8);
pub(super) const JOB_WORDS: usize = job::JOB_WORDS as usize;

same_constants!(step: LANES = ans::LANES, SLOTS = ans::SLOTS, LOWEST_STATE = ans::LOWEST_STATE);
same_constants!(step: COARSE_UNIT = ans::COARSE_UNIT);
same_constants!(streams: SYMBOLS = SHAPE.workgroup, STREAM_LEN = ans::STREAM_LEN);
same_constants!(list_blocks: VERSION = VERSION, METHODS = METHODS.len(), FIRST_TYPE = FIRST_TYPE);
same_constants!(job: BLOCK_LEN = BLOCK_LEN, HEADER_WORDS = HEADER_BYTES / 4);
same_constants!(job: MAGIC_LOW = u64::from_le_bytes(MAGIC) as u32, MAGIC_HIGH = u64::from_le_bytes(MAGIC) >> 32);
same_constants!(job: STORED = Coding::Stored, ANS = Coding::Ans, RUNS_8 = Coding::Runs8, RUNS_32 = Coding::Runs32, NUMBERS = Coding::Numbers);
