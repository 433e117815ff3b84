use upsweep_gpu::plan::{Length, Program, Span};

use super::Report;
use super::compress::{checked_capacity, checked_count};
use crate::compress::container::format::BLOCK_LEN;
use crate::compress::container::kernels::{Decoding, SHAPE};
use crate::runtime::kernels::tile_count;
use crate::shaders::compress::list_blocks;
use crate::{Gpu, Len, Result, Slice, runtime::plan, wgpu};

/// A plan that checks and decodes compressed files of any method. [`Compress`](super::Compress) has an example.
///
/// Each file gets a [`Report`]. After a fault, its part of the output holds no more than some of its
/// blocks, and nothing else has been touched.
#[derive(Debug)]
pub struct Decompress {
    gpu: Gpu,
    capacity: usize,
    buffers: usize,
    list: list_blocks::Kernel,
    decoding: Decoding,
}

/// The settings of a [`Decompress`]. It takes one file at a time unless told otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct DecompressBuilder {
    capacity: Option<usize>,
    buffers: usize,
}

impl DecompressBuilder {
    /// The most bytes of content in one file. It must be set.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity: Some(capacity), ..self }
    }

    /// The most files that [`Decompress::record_many`] takes.
    pub fn buffers(self, buffers: usize) -> Self {
        Self { buffers, ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Decompress> {
        let (capacity, buffers) =
            (checked_capacity(gpu, self.capacity, self.buffers)?, self.buffers);
        let list = Program::new(gpu, SHAPE).compile()?;
        let decoding = Decoding::new(gpu, buffers * tile_count(capacity, BLOCK_LEN))?;
        Ok(Decompress { gpu: gpu.clone(), capacity, buffers, list, decoding })
    }
}

impl Decompress {
    /// Starts a plan.
    pub fn builder() -> DecompressBuilder {
        DecompressBuilder { capacity: None, buffers: 1 }
    }

    /// Records the decoding of the file in `input`, whose exact length in words is `len`, into the start
    /// of `output`.
    pub fn record<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        input: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, u8>>,
        report: impl Into<Slice<'a, Report>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve_within(
            len,
            ("fixed limit", plan::MAX_LEN),
            [Span::new("input", input)?],
        )?;
        let outputs =
            [Span::new("output", output)?.take(self.capacity), plan::sized("report", report, 1)?];
        self.record_spans(encoder, input, None, outputs, length)
    }

    /// Records the decoding of many files. Each of `files` is a start and a length in `input`, and each
    /// of `ranges` a start and a length in `output`. Both are clamped to their slices.
    pub fn record_many<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        input: impl Into<Slice<'a, u32>>,
        files: impl Into<Slice<'a, [u32; 2]>>,
        output: impl Into<Slice<'a, u8>>,
        ranges: impl Into<Slice<'a, [u32; 2]>>,
        reports: impl Into<Slice<'a, Report>>,
    ) -> Result<()> {
        let (input, files) =
            (Span::new("input", input)?.take(plan::MAX_LEN), Span::new("files", files)?);
        let count = checked_count(files, self.buffers)?;
        let lists = [files, plan::sized("ranges", ranges, count)?];
        let outputs = [
            Span::new("output", output)?.take(plan::MAX_LEN * 4),
            plan::sized("reports", reports, count)?,
        ];
        self.record_spans(encoder, input, Some(lists), outputs, Length::exactly(input.len()))
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.decoding.jobs.bytes() + self.decoding.crc_constants.bytes()
    }

    fn record_spans<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        input: Span<'a>,
        lists: Option<[Span<'a>; 2]>,
        [output, reports]: [Span<'a>; 2],
        length: Length<'a>,
    ) -> Result<()> {
        let [files, ranges] = lists.unwrap_or_default();
        plan::check_disjoint(&[output, reports], &[input, files, ranges], length)?;
        if reports.is_empty() {
            return Ok(());
        }
        let jobs_per_file = tile_count(self.capacity.min(output.len()), BLOCK_LEN);
        let list = list_blocks::Args {
            jobs: self.decoding.jobs.span(),
            coded: input,
            crc_constants: self.decoding.crc_constants.span(),
            reports,
            files,
            ranges,
            length,
            jobs_per_file: jobs_per_file as u32,
            many: lists.is_some().into(),
            capacity: self.capacity as u32,
            output_len: output.len() as u32,
        };
        plan::record(&self.gpu, encoder, |steps| {
            steps.dispatch(&self.list, reports.len(), list);
            self.decoding.add(steps, reports.len() * jobs_per_file, [input, output, reports]);
        })
    }
}
