//! Checks each job's block, and then decodes it by its coding.

use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::Steps;

use super::report::with_faults;
use super::{JOB_WORDS, SHAPE, crc, job};
use crate::compress::ans::gpu::decoder;
use crate::primitives::rle::parts::{FILLING, with_fill, with_packed_output};
use crate::{Gpu, Result};

#[derive(Debug)]
pub(in crate::compress::container) struct Decoding {
    verify: Kernel,
    decoders: [Kernel; 2],
    pub(super) crc_constants: Scratch,
    pub jobs: Scratch,
}

/// A program that can take the CRC of words of `coded`.
pub(super) fn checking<'a>(gpu: &'a Gpu, name: &'static str) -> Program<'a> {
    crc::with_crc(with_faults(job::program(gpu, name, SHAPE)))
        .include(include_str!("checked_input.wgsl"))
}

impl Decoding {
    pub fn new(gpu: &Gpu, jobs: usize) -> Result<Self> {
        let ans = decoder(with_faults(job::program(gpu, "decode block of rANS", SHAPE)));
        let plain = with_packed_output(with_fill(with_faults(job::program(
            gpu,
            "decode plain block",
            FILLING,
        ))));
        Ok(Self {
            verify: checking(gpu, "verify block").include(include_str!("verify.wgsl")).compile()?,
            decoders: [ans.compile()?, plain.include(include_str!("decode_plain.wgsl")).compile()?],
            crc_constants: crc::crc_constants(gpu)?,
            jobs: Scratch::new(gpu, "jobs", jobs * JOB_WORDS)?,
        })
    }

    /// Adds the steps for the first `jobs` jobs, whose reports hold no fault yet.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        jobs: usize,
        coded: Span<'a>,
        output: Span<'a>,
        reports: Span<'a>,
    ) {
        let kernels = [(&self.verify, "crc_constants", self.crc_constants.span())];
        for (kernel, name, span) in
            kernels.into_iter().chain(self.decoders.iter().map(|kernel| (kernel, "output", output)))
        {
            steps
                .call(kernel, jobs)
                .bind("jobs", self.jobs.span())
                .bind("coded", coded)
                .bind("reports", reports)
                .bind(name, span);
        }
    }
}
