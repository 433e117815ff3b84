//! Checks each job's block, and then decodes it by its coding. These kernels read untrusted words, so they keep their
//! bounds checks. That of numbers goes without loop counters, since it checks a model before any loop depends on it.

use upsweep_gpu::plan::{Groups, Player, Program, Scratch, Span, Steps};

use super::{JOB_WORDS, SHAPE, crc};
use crate::compress::container::block::Coded;
use crate::compress::container::format::{Coding, HEAD_BYTES};
use crate::compress::numbers::{Layout, NumberType};
use crate::primitives::rle::kernels::BLOCK_DECODE;
use crate::runtime::kernels::program;
use crate::shaders::compress::{decode_plain, decode_rans, verify};
use crate::shaders::numbers::{decode_numbers, mapping, number};
use crate::{CompressOptions, Method, Result};

/// Which decoders of numbers are wanted, beside those of bytes. They take long to compile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Codings {
    /// For numbers of up to 32 bits, and for those of 64.
    numbers: [bool; 2],
}

impl Codings {
    /// What any file may need.
    pub const ALL: Self = Self { numbers: [true; 2] };

    fn of_type(number_type: NumberType) -> Self {
        Self { numbers: [number_type.size() < 8, number_type.size() == 8] }
    }

    pub(crate) fn of_options(options: CompressOptions) -> Self {
        let has_numbers = options.method == Method::Numbers;
        if has_numbers { Self::of_type(options.layout.number_type) } else { Self::default() }
    }

    pub(in crate::compress::container) fn of_block(block: &Coded) -> Self {
        if block.head.coding != Coding::Numbers {
            return Self::default();
        }
        // A decoder must see a type that does not exist, to report it.
        Layout::of_code(block.bytes[HEAD_BYTES])
            .map_or(Self::ALL, |layout| Self::of_type(layout.number_type))
    }

    /// FXC takes minutes over the kernels of numbers, so there only a plan that asks for them gets them.
    pub(crate) fn suit(self, gpu: &dyn Player) -> bool {
        !gpu.tuning().for_fxc || self == Self::default()
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self { numbers: [0, 1].map(|wide| self.numbers[wide] | other.numbers[wide]) }
    }
}

#[derive(Debug)]
pub(crate) struct Decoding {
    pub codings: Codings,
    verify: verify::Kernel,
    rans: decode_rans::Kernel,
    plain: decode_plain::Kernel,
    numbers: Vec<decode_numbers::Kernel>,
    pub crc_constants: Scratch,
    pub jobs: Scratch,
}

impl Decoding {
    pub fn new(gpu: &dyn Player, jobs: usize, codings: Codings) -> Result<Self> {
        let numbers = [false, true]
            .into_iter()
            .filter(|&wide| codings.numbers[usize::from(wide)])
            .map(|wide| {
                let program = program(gpu, SHAPE)
                    .rolled_for_fxc()
                    .with(number::Constants { cell_words: 1 + u32::from(wide) });
                program.with(mapping::Constants { has_scales: true }).compile()
            });
        Ok(Self {
            codings,
            numbers: numbers.collect::<std::result::Result<_, _>>()?,
            verify: Program::new(gpu, SHAPE).compile()?,
            rans: Program::new(gpu, SHAPE).rolled_for_fxc().compile()?,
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
        let [has_narrow, has_wide] = self.codings.numbers.map(u32::from);
        let args = verify::Args { jobs, coded, crc_constants, reports, has_narrow, has_wide };
        steps.dispatch(&self.verify, groups, args);
        steps.dispatch(&self.rans, groups, decode_rans::Args { jobs, coded, output, reports });
        steps.dispatch(&self.plain, groups, decode_plain::Args { jobs, coded, output, reports });
        for kernel in &self.numbers {
            steps.dispatch(kernel, groups, decode_numbers::Args { jobs, coded, output, reports });
        }
    }
}
