use upsweep_gpu::plan::{Length, Span};

use super::Report;
use super::compress::{check_buffers, checked_count};

use crate::compress::container::kernels::{Codings, FileDecoding};

use crate::runtime::plan::types::plan_types;

use crate::{CompressOptions, Gpu, Len, Recorder, Result, Slice, runtime::plan};

plan_types! {
    /// A plan that checks and decodes compressed files of any method. [`Compress`](super::Compress) has an example.
    ///
    /// Each file gets a [`Report`]. After a fault, its part of the output is not to be
    /// trusted, and nothing else has been touched. The capacity is of the bytes of content in one file.
    Decompress<>(FileDecoding), DecompressBuilder(Settings)
}

#[derive(Clone, Copy, Debug)]
struct Settings {
    buffers: usize,
    only: Option<Codings>,
}

impl DecompressBuilder {
    /// The most files that [`Decompress::record_many`] takes.
    pub fn buffers(self, buffers: usize) -> Self {
        Self { settings: Settings { buffers, ..self.settings }, ..self }
    }

    /// Takes only files that were written with this method and type. The plan then builds faster, and starts fewer
    /// kernels. If a block needs one that it lacks, the report says so.
    ///
    /// On Direct3D 12 with FXC, a plan decodes numbers only if this asks for them, and takes a minute to build.
    pub fn only(self, options: impl Into<CompressOptions>) -> Self {
        Self {
            settings: Settings { only: Some(Codings::of_options(options.into())), ..self.settings },
            ..self
        }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Decompress> {
        self.finish_as(gpu, Self::build, 1, |gpu, capacity| {
            check_buffers(capacity, self.settings.buffers)?;
            let codings = self
                .settings
                .only
                .or(Codings::ALL.suit(gpu).then_some(Codings::ALL))
                .unwrap_or_default();
            FileDecoding::new(gpu, self.settings.buffers, capacity, codings)
        })
    }
}

impl Decompress {
    /// Starts a plan, which takes one file at a time unless told otherwise.
    pub fn builder() -> DecompressBuilder {
        DecompressBuilder::with(Settings { buffers: 1, only: None })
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
        let count = checked_count(files, self.builder.settings.buffers)?;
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
        plan::record(&self.gpu, encoder, &[length], |steps| {
            self.kernels.add(steps, input, lists, [output, reports], length)
        })
    }
}
