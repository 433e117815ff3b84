//! Checks each job's block, and then decodes it by its coding. These kernels read untrusted words, so they keep all of
//! the run-time checks.

use upsweep_gpu::plan::{Groups, Player, Program, Scratch, Span, Steps};

use super::{JOB_WORDS, SHAPE, crc};
use crate::Result;
use crate::primitives::rle::kernels::BLOCK_DECODE;
use crate::shaders::compress::{decode_plain, decode_rans, verify};

#[derive(Debug)]
pub(crate) struct Decoding {
    verify: verify::Kernel,
    rans: decode_rans::Kernel,
    plain: decode_plain::Kernel,
    pub crc_constants: Scratch,
    pub jobs: Scratch,
}

impl Decoding {
    pub fn new(gpu: &dyn Player, jobs: usize) -> Result<Self> {
        Ok(Self {
            verify: Program::new(gpu, SHAPE).compile()?,
            rans: Program::new(gpu, SHAPE).compile()?,
            plain: Program::new(gpu, BLOCK_DECODE).compile()?,
            crc_constants: crc::crc_constants(gpu)?,
            jobs: Scratch::new(gpu, "jobs", jobs * JOB_WORDS)?,
        })
    }

    /// Adds the steps for a job in each workgroup. Their reports must hold no fault yet.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        groups: Groups<'a>,
        [coded, output, reports]: [Span<'a>; 3],
    ) {
        let (jobs, crc_constants) = (self.jobs.span(), self.crc_constants.span());
        steps.dispatch(&self.verify, groups, verify::Args { jobs, coded, crc_constants, reports });
        steps.dispatch(&self.rans, groups, decode_rans::Args { jobs, coded, output, reports });
        steps.dispatch(&self.plain, groups, decode_plain::Args { jobs, coded, output, reports });
    }
}
