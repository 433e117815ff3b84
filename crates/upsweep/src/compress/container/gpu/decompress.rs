use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};

use super::compress::{checked_capacity, checked_count};
use super::{Decoding, Report, decoding};
use crate::compress::container::format::{BLOCK_LEN, METHODS, VERSION};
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
    list: Kernel,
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
        let list = decoding::checking(gpu, "list blocks")
            .constant("VERSION", VERSION.into())
            .constant("METHODS", METHODS.len() as u32)
            .buffers(&["files", "ranges"])
            .params(&["jobs_per_file", "many", "capacity", "output_len"])
            .with_length()
            .include(include_str!("list_blocks.wgsl"));
        let decoding = Decoding::new(gpu, buffers * plan::tile_count(capacity, BLOCK_LEN))?;
        Ok(Decompress { gpu: gpu.clone(), capacity, buffers, list: list.compile()?, decoding })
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
    /// of `ranges` a start and the room in `output`. Both are clamped to their slices.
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
        let [files, ranges] = lists.unwrap_or([input; 2]);
        plan::check_disjoint(&[output, reports], &[input, files, ranges], length)?;
        if reports.is_empty() {
            return Ok(());
        }
        let jobs_per_file = plan::tile_count(self.capacity.min(output.len()), BLOCK_LEN);
        let mut steps = Steps::default();
        steps
            .call(&self.list, reports.len())
            .bind("jobs", self.decoding.jobs.span())
            .bind("crc_constants", self.decoding.crc_constants.span())
            .bind("coded", input)
            .bind("reports", reports)
            .bind("files", lists.and(Some(files)))
            .bind("ranges", lists.and(Some(ranges)))
            .set("jobs_per_file", jobs_per_file as u32)
            .set("many", lists.is_some().into())
            .set("capacity", self.capacity as u32)
            .set("output_len", output.len() as u32)
            .length(length);
        self.decoding.add(&mut steps, reports.len() * jobs_per_file, input, output, reports);
        Ok(steps.record(&self.gpu, encoder)?)
    }
}
