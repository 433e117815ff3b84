//! The kernels that visit samples, which the typed plan and the sort are made of.

use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Length, Steps};
use upsweep_gpu::tuning::{Shape, Tuning};

use super::layout::Layout;
use super::table;
use crate::types::element::Kind;
use crate::{Element, Gpu, Result, runtime::plan};

/// Banks of workgroup memory. More copies of a counter than this spare no conflicts.
const BANKS: usize = 32;

/// `tally(slot)` into workgroup memory, and `flush_counters()`.
pub(crate) const LOCAL_COUNTERS: &str = include_str!("counters_local.wgsl");

/// How words of input hold samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Samples {
    pub kind: Kind,
    pub bits: u32,
    pub layout: Layout,
    /// Samples for each unit of the length.
    pub per_element: u32,
    /// Defines `keys_of(word)`, which turns a word of input into packed order keys. It may use
    /// `params.transform_a` and `params.transform_b`.
    pub transform: &'static str,
}

impl Samples {
    pub fn of<T: Element>(layout: Layout) -> Self {
        let transform = include_str!("keys.wgsl");
        Self { kind: T::KIND, bits: T::WIDTH, layout, per_element: 1, transform }
    }

    pub(super) fn program<'a>(self, gpu: &'a Gpu, name: &'static str) -> Program<'a> {
        plan::program(gpu, name, Tuning::of(gpu).histogram, self.kind)
            .constant("SAMPLE_BITS", self.bits.min(32))
            .constant("TABLE_HEADER", table::HEADER as u32)
            .include(include_str!("table.wgsl"))
    }
}

/// A kernel that calls `visit(key, channel)` for every sample.
#[derive(Debug)]
pub(crate) struct Visitor {
    kernel: Kernel,
    shape: Shape,
    samples: Samples,
    bins: usize,
}

impl Visitor {
    /// Counts into `counts`, which must start as zero. With `search`, a sample's bin comes from the
    /// thresholds in `table`; otherwise it is the sample's key.
    pub fn counter(gpu: &Gpu, samples: Samples, bins: usize, search: bool) -> Result<Self> {
        // Samples of two words come to `visit` as their bins.
        let search = search && samples.bits < 64;
        // Sizes are rounded up, so that few kernels serve all bin counts.
        let channels = samples.layout.channels;
        // A search declares its thresholds even when they do not fit.
        let room = Tuning::of(gpu).histogram_words as usize - if search { 4 } else { 0 };
        let padded_bins = bins.next_power_of_two().max(64);
        let slots = padded_bins * channels;
        let local_edges = if search && slots + padded_bins <= room { padded_bins } else { 0 };
        let program = samples.program(gpu, "count samples").atomics("counts").buffers(&["table"]);
        let program = match (room - local_edges) / slots {
            0 => program
                .constant("CACHE_SLOTS", 1 << (room / 2).ilog2())
                .include(include_str!("counters_cached.wgsl")),
            fit => program
                .constant("COUNTED", slots as u32)
                .constant("COPIES", 1 << fit.min(BANKS / channels).ilog2())
                .include(LOCAL_COUNTERS),
        };
        let program = program
            .constant("LOCAL_EDGES", local_edges as u32)
            .include(if search {
                include_str!("bins_search.wgsl")
            } else {
                include_str!("bins_direct.wgsl")
            })
            .include(include_str!("count.wgsl"));
        Self::compile(gpu, program, samples, bins)
    }

    /// Widens the range in the header of `table`, which must start as zero.
    pub(super) fn range_finder(gpu: &Gpu, samples: Samples) -> Result<Self> {
        let program = samples.program(gpu, "find range").atomics("table");
        Self::compile(gpu, program.include(include_str!("range.wgsl")), samples, 0)
    }

    fn compile(gpu: &Gpu, program: Program, samples: Samples, bins: usize) -> Result<Self> {
        let program = program
            .constant("CHANNELS", samples.layout.channels as u32)
            .flag("PADDED", samples.layout.rows.is_some())
            .params(&["bins", "row_len", "stride", "transform_a", "transform_b"])
            .with_length();
        let program = if samples.bits == 64 {
            program.typed("input", "vec2<u32>").include(include_str!("wide_samples.wgsl"))
        } else {
            let program = program.constant("PER_ELEMENT", samples.per_element).quads("input");
            program.include(samples.transform).include(include_str!("samples.wgsl"))
        };
        let kernel = program.compile()?;
        Ok(Self { kernel, shape: Tuning::of(gpu).histogram, samples, bins })
    }

    /// Adds the dispatch, whose `counts` or `table` the caller binds.
    pub fn add<'a, 'b>(
        &'a self,
        steps: &'b mut Steps<'a>,
        input: Span<'a>,
        length: Length<'a>,
    ) -> &'b mut Call<'a> {
        let sample_bytes = self.samples.bits as usize / 8;
        let input = input.reinterpret(sample_bytes);
        // A workgroup gets a few tiles at least, to be worth clearing and adding up its counters.
        let groups = (input.len() * sample_bytes / 4).div_ceil(2 * self.shape.tile());
        let (row_len, stride) = self.samples.layout.row_and_stride();
        let beyond_any_index = |samples: usize| samples.min(1 << 31) as u32;
        steps
            .call(&self.kernel, groups.min(self.shape.groups as usize))
            .bind("input", input)
            .set("bins", self.bins as u32)
            .set("row_len", beyond_any_index(row_len))
            .set("stride", beyond_any_index(stride))
            .length(length)
    }
}

/// A kernel that zeroes a slice, which then needs no usage but `STORAGE`.
#[derive(Debug)]
pub(super) struct Clear {
    kernel: Kernel,
    tile: usize,
}

impl Clear {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let shape = Tuning::of(gpu).utility;
        let program = plan::trusted(gpu, "clear", shape).buffers(&["words"]).params(&["len"]);
        Ok(Self {
            kernel: program.include(include_str!("clear.wgsl")).compile()?,
            tile: shape.tile(),
        })
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, words: Span<'a>) {
        let groups = words.len().div_ceil(self.tile);
        steps.call(&self.kernel, groups).bind("words", words).set("len", words.len() as u32);
    }
}
