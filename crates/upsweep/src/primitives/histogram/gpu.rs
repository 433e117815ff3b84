use upsweep_gpu::plan::{Length, Player, Scratch, Span, Steps};

use super::kernels::{Counter, Samples, SpanningEdges};
use super::{Bins, HistogramOptions, table};
use crate::primitives::scan::kernels::ScanKernels;
use crate::runtime::plan::types::plan_types;
use crate::{Element, Error, Gpu, Len, Prefix, Recorder, Result, Sample, Slice, runtime::plan};

plan_types! {
    /// A plan that counts samples of type `T` into `u32` bins. Samples of 8 and 16 bits are packed. The capacity
    /// includes any padding of rows.
    ///
    /// ```
    /// use upsweep::{Bins, Gpu, Histogram, Len};
    ///
    /// let gpu = Gpu::new()?;
    /// let builder = Histogram::<f32>::builder().bins(Bins::spanning(3)).cumulative();
    /// let histogram = builder.capacity(4).build(&gpu)?;
    /// let input = gpu.upload(&[1.0_f32, 7.0, 2.0, 4.0])?;
    /// let (counts, range) = (gpu.upload(&[0_u32; 3])?, gpu.upload(&[0.0_f32; 2])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// histogram.record_with_range(&mut encoder, &input, &counts, &range, Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<u32>(&counts)?, [2, 3, 4]);
    /// assert_eq!(gpu.download::<f32>(&range)?, [1.0, 7.0]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    Histogram<T>(Kernels), HistogramBuilder(Settings)
}

#[derive(Clone, Debug)]
struct Settings {
    options: HistogramOptions,
    cumulative: bool,
}

struct Kernels {
    bins: usize,
    counter: Counter,
    table: Option<Scratch>,
    spanning: Option<SpanningEdges>,
    /// For a cumulative histogram: the scan, and the counts before it.
    cumulative: Option<(ScanKernels, Scratch)>,
}

impl Kernels {
    fn new<T: Element>(gpu: &dyn Player, settings: &Settings) -> Result<Self> {
        let HistogramOptions { ref bins, layout } = settings.options;
        let bin_count = bins.check::<T>()?;
        layout.check()?;
        if bins.spans_data() && T::WIDTH == 64 {
            let reason =
                format!("a plan cannot span {} samples: give their range to `Bins::even`", T::NAME);
            return Err(Error::invalid("bins", reason));
        }
        let samples = Samples::of::<T>(gpu, layout);
        let table = || {
            let edges = table::from_edges::<T>(&bins.edges_for::<T>(None));
            Scratch::with_words(gpu, "bin edges", &edges)
        };
        let cumulative = || {
            let scan = ScanKernels::sum(gpu, Prefix::Inclusive, bin_count)?;
            Ok::<_, Error>((scan, Scratch::new(gpu, "counts", bin_count * layout.channels)?))
        };
        Ok(Self {
            bins: bin_count,
            counter: Counter::new(gpu, samples, bin_count, !bins.is_per_value())?,
            table: (!bins.is_per_value()).then(table).transpose()?,
            spanning: bins
                .spans_data()
                .then(|| SpanningEdges::new(gpu, samples, bin_count))
                .transpose()?,
            cumulative: settings.cumulative.then(cumulative).transpose()?,
        })
    }

    fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [input, output, range]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        let table = self.table.as_ref().map(Scratch::span).unwrap_or_default();
        if let Some(edges) = &self.spanning {
            edges.add(steps, [input, table, range], length);
        }
        let counts = self.cumulative.as_ref().map_or(output, |(_, counts)| counts.span());
        self.counter.add(steps, [input, table, counts], length);
        if let Some((scan, _)) = &self.cumulative {
            for start in (0..output.len()).step_by(self.bins) {
                let [from, to] = [counts, output].map(|span| span.skip(start).take(self.bins));
                scan.add(steps, from, to, None, Length::exactly(self.bins));
            }
        }
    }

    fn scratch_bytes(&self) -> u64 {
        let cumulative = self.cumulative.as_ref();
        self.counter.indirect.bytes()
            + self.spanning.as_ref().map_or(0, SpanningEdges::scratch_bytes)
            + self.table.as_ref().map_or(0, Scratch::bytes)
            + cumulative.map_or(0, |(scan, counts)| scan.scratch_bytes() + counts.bytes())
    }
}

impl<T: Element> HistogramBuilder<T> {
    /// The bins. With [`Bins::spanning`], each recording finds its range and edges on the GPU, which takes
    /// samples of 32 bits or fewer.
    pub fn bins(mut self, bins: Bins) -> Self {
        self.settings.options.bins = bins;
        self
    }

    /// See [`HistogramOptions::channels`].
    pub fn channels(mut self, channels: usize) -> Self {
        self.settings.options = self.settings.options.channels(channels);
        self
    }

    /// See [`HistogramOptions::rows`].
    pub fn rows(mut self, width: usize, stride: usize) -> Self {
        self.settings.options = self.settings.options.rows(width, stride);
        self
    }

    /// Gives the cumulative distribution: each bin counts itself and all before it in its channel.
    pub fn cumulative(mut self) -> Self {
        self.settings.cumulative = true;
        self
    }

    /// Compiles the kernels and allocates the scratch. The edges go up through the queue.
    pub fn build(&self, gpu: &Gpu) -> Result<Histogram<T>> {
        self.finish_as(gpu, Self::build, size_of::<T>(), |gpu, _| {
            Kernels::new::<T>(gpu, &self.settings)
        })
    }
}

impl<T: Element> Histogram<T> {
    /// Starts a plan, which has one channel and a bin per value unless told otherwise.
    pub fn builder() -> HistogramBuilder<T> {
        HistogramBuilder::with(Settings { options: Bins::per_value().into(), cumulative: false })
    }

    /// Records the counting of `input` into `counts`: all the bins of one channel, then of the next.
    /// What `counts` held does not matter.
    ///
    /// A whole buffer is a whole number of words, so give the length of packed samples that do not
    /// fill their last word.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        counts: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_spans(encoder, input.into(), counts.into(), None, len)
    }

    /// Like [`Histogram::record`] for [`Bins::spanning`], and writes the lowest and highest finite
    /// samples to the first two elements of `range`. If there is none, they are 0 and 1.
    #[plan::labelled]
    pub fn record_with_range<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        counts: impl Into<Slice<'a, u32>>,
        range: impl Into<Slice<'a, T::Word>>,
        len: Len<'a>,
    ) -> Result<()>
    where
        T: Sample,
    {
        if self.kernels.spanning.is_none() {
            return Err(Error::invalid("bins", "only `Bins::spanning` finds a range"));
        }
        let range = plan::sized("range", range, 2)?;
        self.record_spans(encoder, input.into(), counts.into(), Some(range), len)
    }

    fn record_spans<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: Slice<'a, T>,
        counts: Slice<'a, u32>,
        range: Option<Span<'a>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let layout = self.builder.settings.options.layout;
        if length.on_gpu.is_none() {
            layout.check_whole_pixels(length.bound)?;
        }
        let output = plan::sized("counts", counts, self.kernels.bins * layout.channels)?;
        let range = range.unwrap_or_default();
        plan::check_disjoint(&[output, range], &[input], length)?;
        plan::record(&self.gpu, encoder, &[length], |steps| {
            self.kernels.add(steps, [input, output, range], length)
        })
    }
}
