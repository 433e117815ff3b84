//! Codes each job into a room of its own, scans their sizes, and packs them.

use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Length, Steps};
use upsweep_gpu::tuning::{Shape, Tuning};

use super::{JOB_WORDS, SHAPE, WORKGROUP, crc, job};
use crate::compress::ans::gpu::{STREAMS, TABLE_WORDS, encoder, stream_words};
use crate::compress::ans::stream_count;
use crate::compress::container::format::{BLOCK_LEN, Coding};
use crate::primitives::rle::parts::with_tails;
use crate::primitives::scan::kernels::ScanKernels;
use crate::{Gpu, Method, Result};

/// The words that a block of `len` bytes needs before it is packed, as `pieces.wgsl` lays them out.
pub(in crate::compress::container) fn room_for(method: Method, len: usize) -> usize {
    match method {
        Method::Ans => STREAMS + TABLE_WORDS + stream_count(len) * stream_words(len),
        _ => STREAMS + len / 4 + 1,
    }
}

#[derive(Debug)]
pub(in crate::compress::container) struct Encoding {
    code: Kernel,
    scan: ScanKernels,
    pack: Kernel,
    crc_constants: Scratch,
    pub jobs: Scratch,
    pub sizes: Scratch,
    offsets: Scratch,
    coded: Scratch,
}

/// A program that knows the jobs which are not blocks, and where a block's pieces are.
pub(super) fn program<'a>(gpu: &'a Gpu, name: &'static str, shape: Shape) -> Program<'a> {
    job::program(gpu, name, shape)
        .constant("HEADER", Coding::Runs32 as u32 + 1)
        .constant("TRAILER", Coding::Runs32 as u32 + 2)
        .constant("STREAMS", STREAMS as u32)
        .constant("TABLE_WORDS", TABLE_WORDS as u32)
        .constant("STREAM_WORDS", stream_words(BLOCK_LEN) as u32)
        .buffers(&["sizes"])
        .include(include_str!("pieces.wgsl"))
}

impl Encoding {
    /// `room` is the sum of the jobs' [`room_for`].
    pub fn new(gpu: &Gpu, method: Method, jobs: usize, room: usize) -> Result<Self> {
        let runs = |width| {
            let runs = program(gpu, "encode block as runs", Shape::new(WORKGROUP, 16))
                .with_bytes_in(width);
            with_tails(runs.with_tile().with_workgroup_scan())
                .include(include_str!("encode_runs.wgsl"))
        };
        let code = match method {
            Method::Ans => {
                let program = encoder(program(gpu, "encode block by rANS", SHAPE));
                if Tuning::of(gpu).unchecked {
                    // SAFETY: it reads within its job's block, which the host or `list_content.wgsl` has clamped to
                    // the input, and writes within the room that `room_for` gives for the worst block.
                    unsafe { program.without_bounds_checks() }
                } else {
                    program
                }
            }
            Method::Rle => runs(1),
            Method::Rle16 => runs(2),
            Method::Rle32 => runs(4),
        };
        let pack = crc::with_crc(program(gpu, "pack blocks", SHAPE))
            .constant("STREAM_LEN", (BLOCK_LEN / STREAMS) as u32)
            .with_bytes_in(1)
            .buffers(&["coded", "offsets", "output", "files"])
            .params(&["header_word", "jobs_per_file", "many"])
            .flag("FOR_FXC", Tuning::of(gpu).for_fxc)
            .rolled_for_fxc()
            .include(include_str!("pack.wgsl"));
        Ok(Self {
            code: code.buffers(&["coded"]).compile()?,
            scan: ScanKernels::offsets(gpu, jobs)?,
            pack: pack.compile()?,
            crc_constants: crc::crc_constants(gpu)?,
            jobs: Scratch::new(gpu, "jobs", jobs * JOB_WORDS)?,
            sizes: Scratch::new(gpu, "block sizes", jobs)?,
            offsets: Scratch::new(gpu, "block offsets", jobs)?,
            coded: Scratch::new(gpu, "coded blocks", room)?,
        })
    }

    /// Adds the steps for the first `jobs` jobs. Returns the packing, which headers and trailers need more for.
    pub fn add<'a, 'b>(
        &'a self,
        steps: &'b mut Steps<'a>,
        jobs: usize,
        input: Span<'a>,
        output: Span<'a>,
    ) -> &'b mut Call<'a> {
        let [list, sizes, offsets, coded] =
            [&self.jobs, &self.sizes, &self.offsets, &self.coded].map(Scratch::span);
        steps
            .call(&self.code, jobs)
            .bind("jobs", list)
            .bind("input", input)
            .bind("sizes", sizes)
            .bind("coded", coded);
        self.scan.add(steps, sizes, offsets, None, Length::exactly(jobs));
        steps
            .call(&self.pack, jobs)
            .bind("jobs", list)
            .bind("input", input)
            .bind("coded", coded)
            .bind("offsets", offsets)
            .bind("output", output)
            .bind("crc_constants", self.crc_constants.span())
    }

    pub fn scratch_bytes(&self) -> u64 {
        let buffers = [&self.crc_constants, &self.jobs, &self.sizes, &self.offsets, &self.coded];
        self.scan.scratch_bytes() + buffers.map(Scratch::bytes).iter().sum::<u64>()
    }
}
