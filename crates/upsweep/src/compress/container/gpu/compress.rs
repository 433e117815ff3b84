use upsweep_gpu::plan::{Cover, Indirect, Length, Span};

use crate::compress::container::format::{self, BLOCK_LEN};
use crate::compress::container::kernels::{Encoding, Files, SHAPE, staging_words};
use crate::runtime::kernels::program;
use crate::runtime::plan::types::plan_types;
use crate::shaders::compress::list_content;
use crate::{
    CompressOptions, Error, Gpu, Len, Recorder, Result, Slice, max_compressed_len, runtime::plan,
};

plan_types! {
    /// A plan that compresses bytes into whole files, the same as [`Device::compress`](crate::Device::compress) gives.
    ///
    /// A file is a whole number of words, so it goes into a slice of `u32`, and its length is in words. The capacity is
    /// of the bytes in one buffer.
    ///
    /// ```
    /// use upsweep::{Compress, Decompress, Gpu, Len, Report, Slice};
    ///
    /// let (gpu, text) = (Gpu::new()?, b"abracadabra ".repeat(1000));
    /// let compress = Compress::builder().capacity(text.len()).build(&gpu)?;
    /// let decompress = Decompress::builder().capacity(text.len()).build(&gpu)?;
    /// let (input, output) = (gpu.upload(&text)?, gpu.upload(&vec![0_u8; text.len()])?);
    /// let file = gpu.upload(&vec![0_u8; upsweep::max_compressed_len(text.len())])?;
    /// let (words, report) = (gpu.upload(&[0_u32])?, gpu.upload(&[Report::default()])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// compress.record(&mut encoder, &input, &file, &words, Len::All)?;
    /// decompress.record(&mut encoder, &file, &output, &report, Len::OnGpu(Slice::new(&words)))?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<Report>(&report)?[0].result()?, text.len());
    /// assert_eq!(gpu.download::<u8>(&output)?, text);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    Compress<>(Kernels), CompressBuilder(Settings)
}

#[derive(Clone, Copy, Debug)]
struct Settings {
    options: CompressOptions,
    buffers: usize,
}

struct Kernels {
    list: list_content::Kernel,
    encoding: Encoding,
    indirect: Indirect,
}

impl Kernels {
    fn scratch_bytes(&self) -> u64 {
        self.encoding.scratch_bytes() + self.indirect.bytes()
    }
}

impl CompressBuilder {
    /// The method, the type and shape of any numbers, and whether there are checksums.
    pub fn options(self, options: impl Into<CompressOptions>) -> Self {
        Self { settings: Settings { options: options.into(), ..self.settings }, ..self }
    }

    /// The most buffers that [`Compress::record_many`] takes.
    pub fn buffers(self, buffers: usize) -> Self {
        Self { settings: Settings { buffers, ..self.settings }, ..self }
    }

    /// Compiles the kernels and allocates the scratch: for each buffer, the capacity for runs, 1.65 times
    /// that for rANS, and 4.4 times for numbers, or 5.4 for those of 8 and 16 bits.
    pub fn build(&self, gpu: &Gpu) -> Result<Compress> {
        let Settings { options, buffers } = self.settings;
        self.finish_as(gpu, Self::build, 1, |gpu, capacity| {
            let options = options.checked()?;
            check_buffers(capacity, buffers)?;
            let blocks = capacity.div_ceil(BLOCK_LEN);
            let staging = buffers * blocks * staging_words(options, capacity.min(BLOCK_LEN));
            let encoding = Encoding::new(gpu, options, buffers * (blocks + 2), staging)?;
            Ok(Kernels {
                list: program(gpu, SHAPE).compile()?,
                encoding,
                indirect: Indirect::new(gpu)?,
            })
        })
    }
}

/// Checks that `buffers` files of the capacity can be counted in words.
pub(super) fn check_buffers(capacity: usize, buffers: usize) -> Result<()> {
    let most = plan::MAX_LEN * 4 / max_compressed_len(capacity);
    if !(1..=most).contains(&buffers) {
        return Err(Error::invalid(
            "buffers",
            format!("at this capacity there must be 1 to {most}, not {buffers}"),
        ));
    }
    Ok(())
}

/// Checks that a plan for `most` buffers can take those of `list`.
pub(super) fn checked_count(list: Span, most: usize) -> Result<usize> {
    if list.len() > most {
        return Err(Error::invalid(
            "buffers",
            format!("`{}` has {}, but the plan takes {most}", list.name(), list.len()),
        ));
    }
    Ok(list.len())
}

impl Compress {
    /// Starts a plan, which takes one buffer at a time, by rANS, unless told otherwise.
    pub fn builder() -> CompressBuilder {
        CompressBuilder::with(Settings { options: CompressOptions::default(), buffers: 1 })
    }

    /// Records the compression of `input` into `output`, which needs room for [`max_compressed_len`]
    /// bytes. The first element of `words` gets the file's length.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, u8>>,
        output: impl Into<Slice<'a, u32>>,
        words: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        self.record_spans(
            encoder,
            (input, None),
            output.into(),
            plan::sized("words", words, 1)?,
            length,
        )
    }

    /// Records the compression of many buffers, each into a file of its own.
    ///
    /// Each of `ranges` is a start and a length in `input`, clamped to it and to the capacity. The files
    /// go one after another into `output`, which needs room for that many of [`max_compressed_len`] of
    /// the capacity. Each of `files` gets a start and a length in `output`.
    #[plan::labelled]
    pub fn record_many<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, u8>>,
        ranges: impl Into<Slice<'a, [u32; 2]>>,
        output: impl Into<Slice<'a, u32>>,
        files: impl Into<Slice<'a, [u32; 2]>>,
    ) -> Result<()> {
        let (input, ranges) =
            (Span::new("input", input)?.take(plan::MAX_LEN * 4), Span::new("ranges", ranges)?);
        let files =
            plan::sized("files", files, checked_count(ranges, self.builder.settings.buffers)?)?;
        let length = Length::exactly(self.capacity.min(input.len()));
        self.record_spans(encoder, (input, Some(ranges)), output.into(), files, length)
    }

    fn record_spans<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        (input, ranges): (Span<'a>, Option<Span<'a>>),
        output: Slice<'a, u32>,
        files: Span<'a>,
        length: Length<'a>,
    ) -> Result<()> {
        let output =
            plan::sized("output", output, files.len() * max_compressed_len(length.bound) / 4)?;
        plan::check_disjoint(&[output, files], &[input, ranges.unwrap_or(input)], length)?;
        if files.is_empty() {
            return Ok(());
        }
        let (options, encoding) = (self.builder.settings.options, &self.kernels.encoding);
        let jobs_per_file = length.bound.div_ceil(BLOCK_LEN) + 2;
        let (jobs, many) = (files.len() * jobs_per_file, ranges.is_some().into());
        let header_word = bytemuck::pod_read_unaligned(&format::header(options)[8..12]);
        let list = list_content::Args {
            jobs: encoding.jobs.span(),
            sizes: encoding.sizes.span(),
            ranges: ranges.unwrap_or_default(),
            length,
            job_count: jobs as u32,
            jobs_per_file: jobs_per_file as u32,
            many,
            input_len: input.len() as u32,
            staging_words: staging_words(options, length.bound.min(BLOCK_LEN)) as u32,
            checksums: options.checksums.into(),
        };
        plan::record(&self.gpu, encoder, &[length], |steps| {
            steps.dispatch(&self.kernels.list, jobs.div_ceil(SHAPE.workgroup as usize), list);
            let files = Files { files, header_word, jobs_per_file: list.jobs_per_file, many };
            // A single file has its header, its trailer and a job for each block.
            let of_one = Cover::tiles(BLOCK_LEN).plus(2 * BLOCK_LEN);
            let [groups] = match ranges {
                None => self.kernels.indirect.cover(steps, length, [of_one]),
                Some(_) => [jobs.into()],
            };
            encoding.add(steps, (jobs, groups), [input, output], files);
        })
    }
}
