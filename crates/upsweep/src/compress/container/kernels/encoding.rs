//! Codes each job into a staging area of its own, scans their sizes, and packs them.

use upsweep_gpu::plan::{Groups, Length, Player, Scratch, Shape, Span, Steps};
use upsweep_gpu::same_constants;
use upsweep_gpu::shaders::util::input_bytes;

use super::{JOB_WORDS, SHAPE, crc};
use crate::compress::ans::{LANES, PRECISION, ROW_LEN, STREAM_LEN, SYMBOLS, stream_count};
use crate::compress::container::format::BLOCK_LEN;
use crate::primitives::scan::kernels::ScanKernels;
use crate::runtime::kernels::program;
use crate::shaders::compress::{encode_rans, encode_runs, pack, staging};
use crate::{Method, Prefix, Result};

const STREAMS: usize = stream_count(BLOCK_LEN);
/// The most words of a table: a bitmap, and a half word for each symbol and each stream.
const TABLE_WORDS: usize = SYMBOLS / 32 + (SYMBOLS + STREAMS) / 2;
same_constants!(staging: STREAMS = STREAMS, TABLE_WORDS = TABLE_WORDS, STREAM_WORDS = stream_words(BLOCK_LEN));

/// The most words of a stream of a block of `len` bytes. A symbol takes at most [`PRECISION`] bits and a fraction.
const fn stream_words(len: usize) -> usize {
    let symbols = if len < STREAM_LEN { len.next_multiple_of(ROW_LEN) } else { STREAM_LEN };
    LANES + (symbols * (PRECISION as usize + 1)).div_ceil(32)
}

/// The words that a block of `len` bytes needs before it is packed, as `staging.wesl` lays them out.
pub(crate) fn staging_words(method: Method, len: usize) -> usize {
    match method {
        Method::Ans => STREAMS + TABLE_WORDS + stream_count(len) * stream_words(len),
        _ => STREAMS + len / 4 + 1,
    }
}

#[derive(Debug)]
enum Coder {
    Rans(encode_rans::Kernel),
    Runs(encode_runs::Kernel),
}

#[derive(Debug)]
pub(crate) struct Encoding {
    coder: Coder,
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
        method: Method,
        jobs: usize,
        staging_words: usize,
    ) -> Result<Self> {
        let reading =
            |shape, item_bytes| program(gpu, shape).with(input_bytes::Constants { item_bytes });
        let runs = |item_bytes| {
            reading(Shape { items: 16, ..SHAPE }, item_bytes).compile().map(Coder::Runs)
        };
        let coder = match method {
            Method::Ans if gpu.tuning().unchecked => {
                // SAFETY: it reads within its job's block, which the host or `list_content.wesl` has clamped to the
                // input, and writes within the area that `staging_words` gives for the worst block.
                Coder::Rans(unsafe { reading(SHAPE, 1).without_bounds_checks() }.compile()?)
            }
            Method::Ans => Coder::Rans(reading(SHAPE, 1).compile()?),
            Method::Rle => runs(1)?,
            Method::Rle16 => runs(2)?,
            Method::Rle32 => runs(4)?,
        };
        let pack = reading(SHAPE, 1)
            .with(pack::Constants { for_fxc: gpu.tuning().for_fxc })
            .rolled_for_fxc();
        Ok(Self {
            coder,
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
        match &self.coder {
            Coder::Rans(kernel) => {
                steps.dispatch(kernel, groups, encode_rans::Args { jobs, input, sizes, coded })
            }
            Coder::Runs(kernel) => {
                steps.dispatch(kernel, groups, encode_runs::Args { jobs, input, sizes, coded })
            }
        };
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
