//! Tile shapes and kernel variants, as a table of data.
//!
//! `upsweep bench --sweep` overrides any entry by name; `docs/tuning.md` tells how to add a row.

use std::sync::Arc;

use crate::Gpu;

/// How one kernel divides its work, and which variant of it is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Threads in a workgroup.
    pub workgroup: u32,
    /// Words that a thread takes from a tile: a multiple of 4, except in a sort. For select and
    /// run lengths it is at most 32, since a thread keeps a bit for each.
    pub items: u32,
    /// Earlier tiles that a look-back reads at once.
    pub window: u32,
    /// The most workgroups, where each loops over many tiles (reduce, histogram).
    pub groups: u32,
    /// Whether wgpu's bounds checks are left out.
    pub unchecked: bool,
}

impl Shape {
    /// With the usual choices for all else.
    pub const fn new(workgroup: u32, items: u32) -> Self {
        Self { workgroup, items, window: 32, groups: 1024, unchecked: false }
    }

    /// Words in a tile.
    pub const fn tile(&self) -> usize {
        (self.workgroup * self.items) as usize
    }
}

/// One row of the table: everything that is chosen per kind of device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "a shape is named after its kernel")]
pub struct Tuning {
    pub reduce: Shape,
    pub scan: Shape,
    pub select: Shape,
    /// Any operator, segments and keys. Its items are words, of the widest of its arrays.
    pub fold: Shape,
    pub rle_encode: Shape,
    pub rle_decode: Shape,
    pub histogram: Shape,
    pub sort: Shape,
    pub sort_pairs: Shape,
    /// Clearing, copying and other small steps.
    pub utility: Shape,
    /// Scan, select and run lengths on inputs too short to fill the card with their usual tiles.
    pub short: Shape,
    /// The largest capacity that takes `short`.
    pub short_len: u32,
    /// How many pieces a segmented sort merges in one round, up to 2^21 keys: 2, 4 or 8. Above that it is 2.
    pub short_ways: u32,
    /// Words of workgroup memory for a histogram's counters and edges.
    pub histogram_words: u32,
    /// The most pixels of a mask that is faster applied directly than through transforms.
    pub direct_area: u32,
    /// The longest line of a transform, unless a mask needs more.
    pub fft_line: u32,
    /// Whether a transform's kernels are compiled for its lengths.
    pub fixed_fft: bool,
    /// Failed reads of an earlier tile's state before its total is computed instead.
    pub polls: u32,
    /// The size of one staging buffer.
    pub staging_kib: u32,
    /// Whether the rANS encoder goes without bounds checks. The format fixes its shape.
    pub unchecked_rans: bool,
    /// Whether bindings may overlap, as they do where a buffer is bound again as vectors. WebGPU forbids it.
    pub may_alias: bool,
    /// For tests: chosen tiles keep their state back, as if they had never been scheduled.
    pub withhold: bool,
}

/// Fits WebGPU's default limits: 256 threads and 16 KiB of workgroup memory.
pub const PORTABLE: Tuning = Tuning {
    reduce: Shape::new(256, 16),
    scan: Shape::new(128, 24),
    select: Shape::new(128, 24),
    rle_encode: Shape::new(128, 24),
    fold: Shape::new(128, 8),
    rle_decode: Shape::new(256, 8),
    histogram: Shape::new(256, 8),
    sort: Shape { window: 4, ..Shape::new(256, 16) },
    sort_pairs: Shape { window: 4, ..Shape::new(256, 16) },
    utility: Shape::new(256, 8),
    short: Shape::new(128, 24),
    short_len: 0,
    short_ways: 2,
    histogram_words: 4096,
    // On an H100, the two ways tie at 16×16.
    direct_area: 256,
    // 512 is no faster there, and from 1,024 on, the rounding puts more windows in doubt.
    fft_line: 256,
    fixed_fft: false,
    polls: 64,
    staging_kib: 16 << 10,
    unchecked_rans: false,
    may_alias: true,
    withhold: false,
};

/// Measured on an H200. Needs 1,024 threads and 48 KiB of workgroup memory.
///
/// A single-pass kernel is as fast as the bytes that it has in flight. Registers hold several times
/// what the driver grants of workgroup memory, so tiles stay in registers, and are as large as
/// those allow.
pub const NVIDIA: Tuning = Tuning {
    // One wave of workgroups is 1% faster than four.
    reduce: Shape { groups: 528, ..Shape::new(512, 16) },
    // 32 items are 6% slower, and 64 no faster.
    scan: Shape::new(256, 48),
    // 128 and 512 threads are 4% slower.
    select: Shape::new(256, 32),
    // On an H100, 16 items are 30% slower over segments. A thread keeps a bit for each, and one more.
    fold: Shape::new(256, 28),
    // 512 threads need over 64 registers each, and are 29% slower.
    rle_encode: Shape::new(256, 32),
    // Two workgroups fit beside each other whatever their size. 16 items are 11% faster for grey
    // bytes, and 20% slower for floats.
    histogram: Shape { groups: 264, ..Shape::new(1024, 8) },
    // The largest tile that fits: 32 items are 15% slower. So is a window of 8. Checks cost 2%.
    sort: Shape { window: 4, unchecked: true, ..Shape::new(256, 44) },
    sort_pairs: Shape { window: 4, unchecked: true, ..Shape::new(256, 44) },
    // At 2^20, a window of 32 is 10% slower, and so are 32 items. The usual tiles catch up at 2^22.
    short: Shape { window: 256, ..Shape::new(256, 16) },
    short_len: 1 << 21,
    // At 2^20, tiny segments sort 31% sooner than with 2, and 16 huge ones 22% later.
    short_ways: 8,
    histogram_words: 12288,
    // 13% faster for lines of 768, whose workgroups then take less memory.
    fixed_fft: true,
    polls: 256,
    // Checks cost 4%.
    unchecked_rans: true,
    ..PORTABLE
};

impl Tuning {
    pub(crate) fn for_device(info: &wgpu::AdapterInfo, limits: &wgpu::Limits) -> Self {
        const NVIDIA_VENDOR: u32 = 0x10de;
        let threads = limits.max_compute_invocations_per_workgroup;
        let roomy = threads.min(limits.max_compute_workgroup_size_x) >= 1024
            && limits.max_compute_workgroup_storage_size >= 48 << 10;
        let row = if info.vendor == NVIDIA_VENDOR && roomy { NVIDIA } else { PORTABLE };
        Self { may_alias: row.may_alias && info.backend != wgpu::Backend::BrowserWebGpu, ..row }
    }

    /// The row that `gpu` uses.
    pub fn of(gpu: &Gpu) -> &Self {
        &gpu.tuning
    }

    /// The shape of a single-pass kernel for `capacity` words.
    pub fn single_pass(&self, usual: fn(&Self) -> Shape, capacity: usize) -> Shape {
        if capacity <= self.short_len as usize { self.short } else { usual(self) }
    }

    /// The same device as `gpu`, using this row.
    pub fn apply(self, gpu: &Gpu) -> Gpu {
        Gpu { shared: gpu.shared.clone(), tuning: Arc::new(self) }
    }

    /// The same device as `gpu`, keeping to a browser's rule that bindings do not overlap.
    pub fn as_in_a_browser(gpu: &Gpu) -> Gpu {
        Self { may_alias: false, ..Self::of(gpu).clone() }.apply(gpu)
    }

    /// Sets the entry called `name`, such as `polls` or `scan.items`, and says whether there is one.
    #[must_use]
    pub fn set(&mut self, name: &str, value: u32) -> bool {
        let Some((kernel, field)) = name.split_once('.') else {
            match name {
                "histogram_words" => self.histogram_words = value,
                "unchecked_rans" => self.unchecked_rans = value != 0,
                "may_alias" => self.may_alias = value != 0,
                "direct_area" => self.direct_area = value,
                "fft_line" => self.fft_line = value,
                "fixed_fft" => self.fixed_fft = value != 0,
                "short_len" => self.short_len = value,
                "short_ways" => self.short_ways = value,
                "polls" => self.polls = value,
                "staging_kib" => self.staging_kib = value,
                _ => return false,
            }
            return true;
        };
        let shape = match kernel {
            "reduce" => &mut self.reduce,
            "scan" => &mut self.scan,
            "short" => &mut self.short,
            "fold" => &mut self.fold,
            "select" => &mut self.select,
            "rle_encode" => &mut self.rle_encode,
            "rle_decode" => &mut self.rle_decode,
            "histogram" => &mut self.histogram,
            "sort" => &mut self.sort,
            "sort_pairs" => &mut self.sort_pairs,
            _ => return false,
        };
        match field {
            "workgroup" => shape.workgroup = value,
            "items" => shape.items = value,
            "window" => shape.window = value,
            "groups" => shape.groups = value,
            "unchecked" => shape.unchecked = value != 0,
            _ => return false,
        }
        true
    }
}

/// The words of workgroup memory that a kernel may declare.
pub fn workgroup_words(gpu: &Gpu) -> u32 {
    gpu.shared.limits.max_compute_workgroup_storage_size / 4
}
