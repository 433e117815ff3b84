//! Codes each job into a staging area of its own, scans their sizes, and packs them.

use upsweep_gpu::plan::{Groups, Length, Player, Scratch, Shape, Span, Steps};
use upsweep_gpu::same_constants;
use upsweep_gpu::shaders::util::input_bytes;

use super::numbers::{self, NumberEncoding};
use super::{JOB_WORDS, SHAPE, crc};
use crate::compress::ans::{
    COARSE_UNIT, LANES, PRECISION, ROW_LEN, STREAM_LEN, SYMBOLS, stream_count,
};
use crate::compress::container::block::FEW_BYTES;
use crate::compress::container::format::BLOCK_LEN;
use crate::primitives::scan::kernels::ScanKernels;
use crate::runtime::kernels::program;
use crate::shaders::compress::{encode_rans, encode_runs, pack, staging};
use crate::{CompressOptions, Method, Prefix, Result};

const STREAMS: usize = stream_count(BLOCK_LEN);
/// The most words of a table: a bitmap, and a half word for each symbol and each stream.
const TABLE_WORDS: usize = SYMBOLS / 32 + (SYMBOLS + STREAMS) / 2;
const LIST_WORDS: usize = staging::LIST_WORDS as usize;
same_constants!(staging: FEW_WORDS = FEW_BYTES / 4);
same_constants!(encode_rans: TABLE_WORDS = TABLE_WORDS, STREAM_WORDS = stream_words(BLOCK_LEN));

/// The most words of a stream of a block of `len` bytes. A symbol takes at most [`PRECISION`] bits and a fraction.
const fn stream_words(len: usize) -> usize {
    let symbols = if len < STREAM_LEN { len.next_multiple_of(ROW_LEN) } else { STREAM_LEN };
    LANES + (symbols * (PRECISION as usize + 1)).div_ceil(32)
}

/// The words that a block of `len` bytes needs before it is packed.
pub(crate) fn staging_words(options: CompressOptions, len: usize) -> usize {
    let for_rans = LIST_WORDS + TABLE_WORDS + stream_count(len) * stream_words(len);
    match options.method {
        Method::Ans => for_rans,
        Method::Numbers => for_rans.max(numbers::staging_words(options.layout.number_type, len)),
        _ => LIST_WORDS + len / 4 + 1,
    }
}

/// The coders run in the order of these fields. Each takes the jobs that those before it have left.
#[derive(Debug)]
pub(crate) struct Encoding {
    numbers: Option<NumberEncoding>,
    rans: Option<encode_rans::Kernel>,
    runs: Option<encode_runs::Kernel>,
    /// What the frequencies of rANS may be multiples of.
    unit: u32,
    scan: ScanKernels,
    pack: pack::Kernel,
    crc_constants: Scratch,
    pub jobs: Scratch,
    pub sizes: Scratch,
    offsets: Scratch,
    coded: Scratch,
}

/// What packing needs where the jobs include headers and trailers. `pack.wesl` says what each is.
#[derive(Default)]
pub(crate) struct Files<'a> {
    pub files: Span<'a>,
    pub header_word: u32,
    pub jobs_per_file: u32,
    pub many: u32,
}

impl Encoding {
    /// `staging_words` is the sum of the jobs' [`staging_words`].
    pub fn new(
        gpu: &dyn Player,
        options: CompressOptions,
        jobs: usize,
        staging_words: usize,
    ) -> Result<Self> {
        let reading =
            |shape, item_bytes| program(gpu, shape).with(input_bytes::Constants { item_bytes });
        let runs = |bytes| reading(Shape { items: 16, ..SHAPE }, bytes as u32).compile();
        let mut rans = reading(SHAPE, 1);
        if gpu.tuning().unchecked {
            // SAFETY: it reads within its job's block, which the host or `list_content.wesl` has clamped to the
            // input, and writes within the area that `staging_words` gives for the worst block.
            rans = unsafe { rans.without_bounds_checks() };
        }
        let has_numbers = options.method == Method::Numbers;
        let pack = reading(SHAPE, 1)
            .with(pack::Constants { for_fxc: gpu.tuning().for_fxc })
            .rolled_for_fxc();
        Ok(Self {
            numbers: has_numbers.then(|| NumberEncoding::new(gpu, options.layout)).transpose()?,
            rans: (has_numbers || options.method == Method::Ans)
                .then(|| rans.compile())
                .transpose()?,
            runs: options.run_bytes().map(runs).transpose()?,
            unit: if options.may_be_coarse() { COARSE_UNIT } else { 1 },
            scan: ScanKernels::sum(gpu, Prefix::Exclusive, jobs)?,
            pack: pack.compile()?,
            crc_constants: crc::crc_constants(gpu)?,
            jobs: Scratch::new(gpu, "jobs", jobs * JOB_WORDS)?,
            sizes: Scratch::new(gpu, "block sizes", jobs)?,
            offsets: Scratch::new(gpu, "block offsets", jobs)?,
            coded: Scratch::new(gpu, "coded blocks", staging_words)?,
        })
    }

    /// Adds the steps for the first `count` jobs, of which any past `groups` must be unused.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        (count, groups): (usize, Groups<'a>),
        [input, output]: [Span<'a>; 2],
        files: Files<'a>,
    ) {
        let [jobs, sizes, offsets, coded, crc_constants] =
            [&self.jobs, &self.sizes, &self.offsets, &self.coded, &self.crc_constants]
                .map(Scratch::span);
        if let Some(numbers) = &self.numbers {
            numbers.add(steps, groups, [jobs, input, sizes, coded]);
        }
        if let Some(kernel) = &self.rans {
            steps.dispatch(
                kernel,
                groups,
                encode_rans::Args { jobs, input, sizes, coded, unit: self.unit },
            );
        }
        if let Some(kernel) = &self.runs {
            steps.dispatch(kernel, groups, encode_runs::Args { jobs, input, sizes, coded });
        }
        self.scan.add(steps, sizes, offsets, None, Length::exactly(count));
        let Files { files, header_word, jobs_per_file, many } = files;
        let args = pack::Args {
            jobs,
            input,
            coded,
            offsets,
            crc_constants,
            output,
            files,
            header_word,
            jobs_per_file,
            many,
        };
        steps.dispatch(&self.pack, groups, args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        let buffers = [&self.crc_constants, &self.jobs, &self.sizes, &self.offsets, &self.coded];
        self.scan.scratch_bytes() + buffers.map(Scratch::bytes).iter().sum::<u64>()
    }
}
