use upsweep_gpu::plan::{
    ALIGNMENT, Cover, Groups, Indirect, Length, Player, Program, Shape, Span, Steps,
};

use super::layout::Layout;
use crate::runtime::kernels::{halves, program};
use crate::shaders::histogram::samples::{self, Rows};
use crate::shaders::histogram::{bins, clear, count, even_edges, find_range};
use crate::types::custom::Code;
use crate::types::element::Kind;
use crate::types::halves::Half;
use crate::{Result, SortKey};

/// Banks of workgroup memory. More copies of a counter than this spare no conflicts.
const BANKS: usize = 32;

/// How the words of an input hold its samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Samples {
    pub kind: Kind,
    pub bits: u32,
    pub half: Option<Half>,
    pub layout: Layout,
    pub shape: Shape,
}

impl Samples {
    pub fn of<T: SortKey>(gpu: &dyn Player, layout: Layout) -> Self {
        Self {
            kind: T::KIND,
            bits: T::WIDTH,
            half: Half::of::<T>(),
            layout,
            shape: gpu.tuning().histogram,
        }
    }

    pub fn program(self, gpu: &dyn Player) -> Program<'_> {
        program(gpu, self.shape).with(halves(self.half)).with(samples::Constants {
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

    /// The workgroups for up to `bound` elements of so many bytes. They stride over tiles of `tile_bytes`, which are
    /// counted from where the binding starts.
    pub fn cover(self, bound: usize, bytes: usize, tile_bytes: usize) -> Cover {
        // A workgroup gets a few tiles at least, to be worth clearing and adding up its counters.
        let groups = (bound * bytes / 4).div_ceil(2 * self.shape.tile());
        let tiles = Cover::tiles(tile_bytes).times(bytes).plus(ALIGNMENT as usize);
        tiles.at_most(groups.min(self.shape.groups as usize))
    }

    pub fn rows(self) -> Rows {
        let [len, stride] = <[usize; 2]>::from(self.layout.row_and_stride())
            .map(|samples| samples.min(1 << 31) as u32);
        Rows { len, stride }
    }

    /// The workgroups for `input`, the same slice as samples, and its rows.
    fn share_out<'a>(
        self,
        steps: &mut Steps<'a>,
        indirect: &'a Indirect,
        input: Span<'a>,
        length: Length<'a>,
    ) -> (Groups<'a>, Span<'a>, Rows) {
        let bytes = self.bits as usize / 8;
        // A thread takes one sample of 64 bits at a time.
        let tile_bytes =
            if bytes == 8 { bytes * self.shape.workgroup as usize } else { 4 * self.shape.tile() };
        let [groups] = indirect.cover(steps, length, [self.cover(length.bound, bytes, tile_bytes)]);
        (groups, input.reinterpret(bytes), self.rows())
    }
}

/// Counts samples into bins.
#[derive(Debug)]
pub(crate) struct Counter {
    samples: Samples,
    bins: usize,
    clear: Clear,
    count: count::Kernel,
    pub indirect: Indirect,
}

impl Counter {
    /// With `searches`, a sample's bin comes from the thresholds in a table. Otherwise it is the sample's key.
    pub fn new(
        gpu: &dyn Player,
        samples: Samples,
        bins: usize,
        searches: bool,
        code: &Code,
    ) -> Result<Self> {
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
        Ok(Self {
            samples,
            bins,
            clear: Clear::new(gpu)?,
            count: code.add_to(program).compile()?,
            indirect: Indirect::new(gpu)?,
        })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [input, table, counts]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        let (groups, input, rows) = self.samples.share_out(steps, &self.indirect, input, length);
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
pub(crate) struct RangeFinder {
    samples: Samples,
    kernel: find_range::Kernel,
    indirect: Indirect,
}

impl RangeFinder {
    pub fn new(gpu: &dyn Player, samples: Samples) -> Result<Self> {
        Ok(Self { samples, kernel: samples.program(gpu).compile()?, indirect: Indirect::new(gpu)? })
    }

    /// It widens the range that is there, so the header must start as zeros.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        table: Span<'a>,
        length: Length<'a>,
    ) {
        let (groups, input, rows) = self.samples.share_out(steps, &self.indirect, input, length);
        steps.dispatch(&self.kernel, groups, find_range::Args { input, table, length, rows });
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
        let groups = self.bins.div_ceil(self.finder.samples.shape.tile());
        steps.dispatch(
            &self.edges,
            groups,
            even_edges::Args { table, range, bins: self.bins as u32 },
        );
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.finder.indirect.bytes()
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
