use upsweep_gpu::plan::{Length, Player, Program, Shape, Span, Steps};

use super::layout::Layout;
use crate::runtime::kernels::program;
use crate::shaders::histogram::samples::{self, Rows};
use crate::shaders::histogram::{bins, clear, count, even_edges, find_range};
use crate::types::element::Kind;
use crate::{Element, Result};

/// Banks of workgroup memory. More copies of a counter than this spare no conflicts.
const BANKS: usize = 32;

/// How the words of an input hold its samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Samples {
    pub kind: Kind,
    pub bits: u32,
    pub layout: Layout,
    pub shape: Shape,
}

impl Samples {
    pub fn of<T: Element>(gpu: &dyn Player, layout: Layout) -> Self {
        Self { kind: T::KIND, bits: T::WIDTH, layout, shape: gpu.tuning().histogram }
    }

    pub fn program(self, gpu: &dyn Player) -> Program<'_> {
        program(gpu, self.shape).with(samples::Constants {
            sample_bits: self.bits.min(32),
            sample_kind: self.kind as u32,
            channels: self.layout.channels as u32,
            padded: self.layout.rows.is_some(),
        })
    }

    /// How many copies of so many counters to keep in `words` of workgroup memory. It is 0 if not even one fits.
    pub fn copies(self, counters: usize, words: usize) -> u32 {
        (words / counters)
            .min(BANKS / self.layout.channels)
            .checked_ilog2()
            .map_or(0, |log| 1 << log)
    }

    /// The workgroups for `input`, the same slice as samples, and its rows.
    pub fn share_out<'a>(self, input: Span<'a>) -> (usize, Span<'a>, Rows) {
        let sample_bytes = self.bits as usize / 8;
        let input = input.reinterpret(sample_bytes);
        // A workgroup gets a few tiles at least, to be worth clearing and adding up its counters.
        let groups = (input.len() * sample_bytes / 4).div_ceil(2 * self.shape.tile());
        let [len, stride] = <[usize; 2]>::from(self.layout.row_and_stride())
            .map(|samples| samples.min(1 << 31) as u32);
        (groups.min(self.shape.groups as usize), input, Rows { len, stride })
    }
}

/// Counts samples into bins.
#[derive(Debug)]
pub(crate) struct Counter {
    samples: Samples,
    bins: usize,
    clear: Clear,
    count: count::Kernel,
}

impl Counter {
    /// With `searches`, a sample's bin comes from the thresholds in a table. Otherwise it is the sample's key.
    pub fn new(gpu: &dyn Player, samples: Samples, bins: usize, searches: bool) -> Result<Self> {
        let wide_samples = samples.bits == 64;
        let searches = searches && !wide_samples;
        // A search declares one vector of thresholds even when they do not fit.
        let words = gpu.tuning().histogram_words as usize - if searches { 4 } else { 0 };
        // Sizes are rounded up, so that few kernels serve all bin counts.
        let padded_bins = bins.next_power_of_two().max(64);
        let slots = padded_bins * samples.layout.channels;
        let local_edges = if searches && slots + padded_bins <= words { padded_bins } else { 0 };
        let copies = samples.copies(slots, words - local_edges);
        // A cache needs a tag beside each counter.
        let counters = if copies == 0 { 1 << (words / 2).ilog2() } else { slots as u32 };
        let program =
            samples.program(gpu).with(bins::Constants { local_edges: local_edges as u32 }).with(
                count::Constants { wide_samples, searches, cached: copies == 0, counters, copies },
            );
        Ok(Self { samples, bins, clear: Clear::new(gpu)?, count: program.compile()? })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [input, table, counts]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        let (groups, input, rows) = self.samples.share_out(input);
        self.clear.add(steps, counts);
        steps.dispatch(
            &self.count,
            groups,
            count::Args { input, table, counts, length, rows, bins: self.bins as u32 },
        );
    }
}

/// Finds the range of the samples, in the header of a table.
#[derive(Debug)]
pub(crate) struct RangeFinder(Samples, find_range::Kernel);

impl RangeFinder {
    pub fn new(gpu: &dyn Player, samples: Samples) -> Result<Self> {
        Ok(Self(samples, samples.program(gpu).compile()?))
    }

    /// It widens the range that is there, so the header must start as zeros.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        table: Span<'a>,
        length: Length<'a>,
    ) {
        let (groups, input, rows) = self.0.share_out(input);
        steps.dispatch(&self.1, groups, find_range::Args { input, table, length, rows });
    }
}

/// Fills a table with even bins that span the samples.
#[derive(Debug)]
pub(crate) struct SpanningEdges {
    bins: usize,
    clear: Clear,
    finder: RangeFinder,
    edges: even_edges::Kernel,
}

impl SpanningEdges {
    pub fn new(gpu: &dyn Player, samples: Samples, bins: usize) -> Result<Self> {
        let (clear, finder) = (Clear::new(gpu)?, RangeFinder::new(gpu, samples)?);
        Ok(Self { bins, clear, finder, edges: samples.program(gpu).compile()? })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [input, table, range]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        self.clear.add(steps, table.take(bins::TABLE_HEADER as usize));
        self.finder.add(steps, input, table, length);
        let groups = self.bins.div_ceil(self.finder.0.shape.tile());
        steps.dispatch(
            &self.edges,
            groups,
            even_edges::Args { table, range, bins: self.bins as u32 },
        );
    }
}

#[derive(Debug)]
struct Clear {
    kernel: clear::Kernel,
    tile: usize,
}

impl Clear {
    fn new(gpu: &dyn Player) -> Result<Self> {
        let shape = gpu.tuning().utility;
        Ok(Self { kernel: program(gpu, shape).compile()?, tile: shape.tile() })
    }

    fn add<'a>(&'a self, steps: &mut Steps<'a>, words: Span<'a>) {
        steps.dispatch(
            &self.kernel,
            words.len().div_ceil(self.tile),
            clear::Args { words, len: words.len() as u32 },
        );
    }
}
