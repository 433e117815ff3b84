//! The dispatches of a histogram plan: finding the range, counting, and what is made of the counts.

use upsweep_gpu::plan::{Length, Player, Scratch, Span, Steps};

use super::kernels::{Counter, Samples, SpanningEdges};
use super::layout::Layout;
use super::percentiles::Percentiles;
use super::{HistogramOptions, table};
use crate::primitives::scan::kernels::ScanKernels;
use crate::runtime::checks::{check_disjoint, cut};
use crate::types::custom::Code;
use crate::{Error, Prefix, Result, SortKey};

#[derive(Clone, Debug)]
pub struct Settings {
    pub options: HistogramOptions,
    pub cumulative: bool,
    pub texture: Option<String>,
    pub percents: Vec<f32>,
}

pub struct Kernels {
    bins: usize,
    layout: Layout,
    counter: Counter,
    table: Option<Scratch>,
    spanning: Option<SpanningEdges>,
    /// For a cumulative histogram: the scan, and the counts before it.
    cumulative: Option<(ScanKernels, Scratch)>,
    percentiles: Option<Percentiles>,
}

/// What a recording writes. Those that it does not are empty.
#[derive(Clone, Copy, Default)]
pub struct Outputs<'a> {
    pub counts: Span<'a>,
    pub range: Span<'a>,
    pub percentiles: Span<'a>,
}

impl Kernels {
    /// `code` is what the settings' texture has been checked into.
    pub fn new<T: SortKey>(gpu: &dyn Player, settings: &Settings, code: &Code) -> Result<Self> {
        let HistogramOptions { ref bins, layout } = settings.options;
        let bin_count = bins.check::<T::Promoted>()?;
        layout.check()?;
        if bins.spans_data() && T::WIDTH == 64 {
            let reason =
                format!("a plan cannot span {} samples: give their range to `Bins::even`", T::NAME);
            return Err(Error::invalid("bins", reason));
        }

        if code.reads_texture && (bins.spans_data() || layout != Layout::FLAT) {
            let reason =
                "it is counted as one channel, with no padding, into bins with a given range";
            return Err(Error::invalid("texture", reason));
        }
        let samples = Samples::of::<T>(gpu, layout);
        let table = || {
            let edges = table::from_edges::<T::Promoted>(&bins.edges_for::<T::Promoted>(None));
            Scratch::with_words(gpu, "bin edges", &edges)
        };
        let cumulative = || {
            let scan = ScanKernels::sum(gpu, Prefix::Inclusive, bin_count)?;
            Ok::<_, Error>((scan, Scratch::new(gpu, "counts", bin_count * layout.channels)?))
        };
        Ok(Self {
            bins: bin_count,
            layout,
            counter: Counter::new(gpu, samples, bin_count, !bins.is_per_value(), code)?,
            table: (!bins.is_per_value()).then(table).transpose()?,
            spanning: bins
                .spans_data()
                .then(|| SpanningEdges::new(gpu, samples, bin_count))
                .transpose()?,
            cumulative: settings.cumulative.then(cumulative).transpose()?,
            percentiles: (!settings.percents.is_empty())
                .then(|| Percentiles::new::<T::Promoted>(gpu, bins, &settings.percents))
                .transpose()?,
        })
    }

    /// Checks the outputs that a recording is given, and cuts each to what is written.
    pub fn outputs<'a>(
        &self,
        counts: Span<'a>,
        range: Option<Span<'a>>,
        percentiles: Option<Span<'a>>,
    ) -> Result<Outputs<'a>> {
        let channels = self.layout.channels;
        let range = match (range, &self.spanning) {
            (None, _) => Span::default(),
            (Some(range), Some(_)) => cut(range, 2)?,
            (Some(_), None) => {
                return Err(Error::invalid("bins", "only `Bins::spanning` finds a range"));
            }
        };
        let percentiles = match (percentiles, &self.percentiles) {
            (None, _) => Span::default(),
            (Some(values), Some(own)) => cut(values, own.count * channels)?,
            (Some(_), None) => {
                return Err(Error::invalid(
                    "percentiles",
                    "the plan has none: call `percentiles` before `build`",
                ));
            }
        };
        Ok(Outputs { counts: cut(counts, self.bins * channels)?, range, percentiles })
    }

    /// Checks an input against the layout, and against the outputs. That of a texture is empty.
    pub fn check(&self, input: Span, outputs: Outputs, length: Length) -> Result<()> {
        if length.on_gpu.is_none() {
            self.layout.check_whole_pixels(length.bound)?;
        }
        check_disjoint(&[outputs.counts, outputs.range, outputs.percentiles], &[input], length)
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        Outputs { counts: output, range, percentiles }: Outputs<'a>,
        length: Length<'a>,
    ) {
        let table = self.table.as_ref().map(Scratch::span).unwrap_or_default();
        if let Some(edges) = &self.spanning {
            edges.add(steps, [input, table, range], length);
        }
        let counts = self.cumulative.as_ref().map_or(output, |(_, counts)| counts.span());
        self.counter.add(steps, [input, table, counts], length);
        if let Some(kernel) = self.percentiles.as_ref().filter(|_| !percentiles.is_empty()) {
            kernel.add(steps, counts, percentiles);
        }
        if let Some((scan, _)) = &self.cumulative {
            for start in (0..output.len()).step_by(self.bins) {
                let [from, to] = [counts, output].map(|span| span.skip(start).take(self.bins));
                scan.add(steps, from, to, None, Length::exactly(self.bins));
            }
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        let cumulative = self.cumulative.as_ref();
        self.counter.indirect.bytes()
            + self.spanning.as_ref().map_or(0, SpanningEdges::scratch_bytes)
            + self.table.as_ref().map_or(0, Scratch::bytes)
            + self.percentiles.as_ref().map_or(0, |own| own.table.bytes())
            + cumulative.map_or(0, |(scan, counts)| scan.scratch_bytes() + counts.bytes())
    }
}
