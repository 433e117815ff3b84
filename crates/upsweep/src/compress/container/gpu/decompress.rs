use upsweep_gpu::plan::{Cover, Indirect, Length, Program, Scratch, Span};

use super::Report;
use super::compress::{check_buffers, checked_count};
use crate::compress::container::format::BLOCK_LEN;
use crate::compress::container::kernels::{Decoding, SHAPE};
use crate::runtime::kernels::tile_count;
use crate::runtime::plan::types::plan_types;
use crate::shaders::compress::list_blocks;
use crate::{Gpu, Len, Recorder, Result, Slice, runtime::plan};

plan_types! {
    /// A plan that checks and decodes compressed files of any method. [`Compress`](super::Compress) has an example.
    ///
    /// Each file gets a [`Report`]. After a fault, its part of the output holds no more than some of its
    /// blocks, and nothing else has been touched. The capacity is of the bytes of content in one file.
    Decompress<>(Kernels), DecompressBuilder(usize)
}

struct Kernels {
    list: list_blocks::Kernel,
    decoding: Decoding,
    job_count: Scratch,
    indirect: Indirect,
}

impl Kernels {
    fn scratch_bytes(&self) -> u64 {
        self.decoding.jobs.bytes()
            + self.decoding.crc_constants.bytes()
            + self.job_count.bytes()
            + self.indirect.bytes()
    }
}

impl DecompressBuilder {
    /// The most files that [`Decompress::record_many`] takes.
    pub fn buffers(self, buffers: usize) -> Self {
        Self { settings: buffers, ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Decompress> {
        self.finish_as(gpu, Self::build, 1, |gpu, capacity| {
            check_buffers(capacity, self.settings)?;
            let decoding = Decoding::new(gpu, self.settings * tile_count(capacity, BLOCK_LEN))?;
            Ok(Kernels {
                list: Program::new(gpu, SHAPE).compile()?,
                decoding,
                job_count: Scratch::new(gpu, "the number of jobs", 1)?,
                indirect: Indirect::new(gpu)?,
            })
        })
    }
}

impl Decompress {
    /// Starts a plan, which takes one file at a time unless told otherwise.
    pub fn builder() -> DecompressBuilder {
        DecompressBuilder::with(1)
    }

    /// Records the decoding of the file in `input`, whose exact length in words is `len`, into the start
    /// of `output`.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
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
    #[plan::labelled]
    pub fn record_many<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, u32>>,
        files: impl Into<Slice<'a, [u32; 2]>>,
        output: impl Into<Slice<'a, u8>>,
        ranges: impl Into<Slice<'a, [u32; 2]>>,
        reports: impl Into<Slice<'a, Report>>,
    ) -> Result<()> {
        let (input, files) =
            (Span::new("input", input)?.take(plan::MAX_LEN), Span::new("files", files)?);
        let count = checked_count(files, self.builder.settings)?;
        let lists = [files, plan::sized("ranges", ranges, count)?];
        let outputs = [
            Span::new("output", output)?.take(plan::MAX_LEN * 4),
            plan::sized("reports", reports, count)?,
        ];
        self.record_spans(encoder, input, Some(lists), outputs, Length::exactly(input.len()))
    }

    fn record_spans<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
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
        let decoding = &self.kernels.decoding;
        let jobs_per_file = tile_count(self.capacity.min(output.len()), BLOCK_LEN);
        let list = list_blocks::Args {
            jobs: decoding.jobs.span(),
            coded: input,
            crc_constants: decoding.crc_constants.span(),
            job_count: self.kernels.job_count.span(),
            reports,
            files,
            ranges,
            length,
            jobs_per_file: jobs_per_file as u32,
            many: lists.is_some().into(),
            capacity: self.capacity as u32,
            output_len: output.len() as u32,
        };
        plan::record(&self.gpu, encoder, &[length], |steps| {
            steps.dispatch(&self.kernels.list, reports.len(), list);
            let on_gpu = (reports.len() == 1).then_some(list.job_count);
            let jobs = Length { bound: reports.len() * jobs_per_file, on_gpu };
            let [groups] = self.kernels.indirect.cover(steps, jobs, [Cover::tiles(1)]);
            decoding.add(steps, groups, [input, output, reports]);
        })
    }
}
