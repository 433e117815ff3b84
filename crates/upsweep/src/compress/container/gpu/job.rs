//! The list of work that the block kernels go through.

use bytemuck::{Pod, Zeroable};
use upsweep_gpu::program::Program;
use upsweep_gpu::tuning::Shape;

use crate::Gpu;
use crate::compress::container::format::{BLOCK_LEN, Coding, HEADER_BYTES, MAGIC};

/// As in `job.wgsl`, which says what the fields are.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(in crate::compress::container) struct Job {
    pub content: u32,
    pub len: u32,
    pub coded: u32,
    pub words: u32,
    pub number: u32,
    pub file: u32,
    pub checksums: u32,
    pub coding: u32,
}

pub(in crate::compress::container) const JOB_WORDS: usize = size_of::<Job>() / 4;

/// A program with `jobs`, and the constants of the format.
pub(super) fn program<'a>(gpu: &'a Gpu, name: &'static str, shape: Shape) -> Program<'a> {
    let magic = u64::from_le_bytes(MAGIC);
    crate::runtime::plan::trusted(gpu, name, shape)
        .constant("BLOCK_LEN", BLOCK_LEN as u32)
        .constant("HEADER_WORDS", HEADER_BYTES as u32 / 4)
        .constant("MAGIC_LOW", magic as u32)
        .constant("MAGIC_HIGH", (magic >> 32) as u32)
        .constant("UNUSED", 0)
        .constant("STORED", Coding::Stored as u32)
        .constant("ANS", Coding::Ans as u32)
        .constant("RUNS_8", Coding::Runs8 as u32)
        .constant("RUNS_32", Coding::Runs32 as u32)
        .buffers(&["jobs"])
        .include(include_str!("job.wgsl"))
}
