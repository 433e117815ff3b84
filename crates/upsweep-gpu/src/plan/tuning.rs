//! Tile shapes and kernel variants, as a table of data.
//!
//! `upsweep bench --sweep` overrides any entry by name; `docs/tuning.md` tells how to add a row.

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
}

impl Shape {
    /// With the usual choices for all else.
    pub const fn new(workgroup: u32, items: u32) -> Self {
        Self { workgroup, items, window: 32, groups: 1024 }
    }

    /// Words in a tile.
    pub const fn tile(&self) -> usize {
        (self.workgroup * self.items) as usize
    }
}

/// How kernels use subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subgroups {
    /// Through the device's own operations, if it has them.
    Native,
    /// Not at all, as on a device that has none.
    Unused,
    /// Through workgroup memory, for tests.
    #[cfg(feature = "testing")]
    Emulated(super::emulation::Emulation),
}

/// The limits that a row needs of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    /// Threads in a workgroup.
    pub threads: u32,
    /// Bytes of workgroup memory.
    pub workgroup_bytes: u32,
}

/// One row of the table: everything that is chosen per kind of device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "a shape is named after its kernel")]
pub struct Tuning {
    pub name: &'static str,
    pub needs: Needs,
    pub reduce: Shape,
    pub scan: Shape,
    pub select: Shape,
    /// Any operator, segments and keys. Its items are words, of the widest of its arrays.
    pub generic_scan: Shape,
    pub rle_encode: Shape,
    pub rle_decode: Shape,
    pub histogram: Shape,
    /// The sweeps of a sort that takes none of the three below.
    pub sort: Shape,
    pub sort_pairs: Shape,
    /// The sweeps of a sort up to `tiny_len`.
    pub tiny_sort: Shape,
    pub tiny_len: u32,
    /// The same up to `short_len`.
    pub short_sort: Shape,
    /// The same up to `medium_len`, for pairs of single words.
    pub medium_sort: Shape,
    pub medium_len: u32,
    /// A sort may go by buckets if it is longer than this,
    pub bucket_len: u32,
    /// and if its keys have at least so many bits, which must be more than 16.
    pub bucket_bits: u32,
    /// The sort of a tile in workgroup memory, for buckets and for segments. It needs at least 128 threads.
    pub tile_sort: Shape,
    /// The merging of a long segment's sorted tiles. It needs as many.
    pub tile_merge: Shape,
    /// A sort of up to one such tile is one dispatch of one workgroup. It is also the size of a sample of the keys.
    pub single_tile: Shape,
    /// The radix select of top K. It needs at least 256 threads.
    pub top_k: Shape,
    /// The most blocks or candidates of a single row that it takes. With more, they are sorted.
    pub top_k_len: u32,
    /// Clearing, copying and other small steps.
    pub utility: Shape,
    /// Scan, select and run lengths on inputs too short to fill the card with their usual tiles.
    pub short: Shape,
    /// The largest capacity that takes `short`.
    pub short_len: u32,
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
    /// Where a length is on the GPU, a dispatch whose bound needs more workgroups than this is indirect.
    pub direct_groups: u32,
    /// The size of one staging buffer.
    pub staging_kib: u32,
    /// Whether the rANS encoder and the sorts go without bounds checks. The sorts do so only in [`NVIDIA`]'s shapes.
    pub unchecked: bool,
    pub subgroups: Subgroups,
    /// Whether bindings may overlap, as they do where a buffer is bound again as vectors. WebGPU forbids it.
    pub may_alias: bool,
    /// Whether kernels may go through FXC, which is slow. The largest ones then give up some speed to be shorter.
    pub for_fxc: bool,
    /// For tests: chosen tiles keep their state back, as if they had never been scheduled.
    pub withhold: bool,
    /// For tests: a sort that may go by buckets does so, however large they are.
    pub forces_buckets: bool,
}

/// Fits WebGPU's default limits.
pub const PORTABLE: Tuning = Tuning {
    name: "portable",
    needs: Needs { threads: 256, workgroup_bytes: 16 << 10 },
    reduce: Shape::new(256, 16),
    scan: Shape::new(128, 24),
    select: Shape::new(128, 24),
    rle_encode: Shape::new(128, 24),
    generic_scan: Shape::new(128, 8),
    rle_decode: Shape::new(256, 8),
    histogram: Shape::new(256, 8),
    sort: Shape { window: 4, ..Shape::new(256, 16) },
    sort_pairs: Shape { window: 4, ..Shape::new(256, 16) },
    tiny_sort: Shape { window: 4, ..Shape::new(256, 16) },
    tiny_len: 0,
    short_sort: Shape { window: 4, ..Shape::new(256, 16) },
    medium_sort: Shape { window: 4, ..Shape::new(256, 16) },
    medium_len: 0,
    bucket_len: 1 << 21,
    // On an H200 at these limits, sorting the buckets takes as long as two sweeps do.
    bucket_bits: 41,
    // These two are the largest that fit workgroup memory. Odd items keep a scan's threads in different banks.
    tile_sort: Shape::new(256, 13),
    single_tile: Shape::new(256, 13),
    tile_merge: Shape::new(256, 7),
    top_k: Shape::new(256, 4),
    // Timed only on lavapipe, where the sorts take half as long again at 51,200 candidates.
    top_k_len: 1 << 16,
    utility: Shape::new(256, 8),
    short: Shape::new(128, 24),
    short_len: 0,
    histogram_words: 4096,
    // On an H100, the two ways tie at 16×16.
    direct_area: 256,
    // 512 is no faster there, and from 1,024 on, the rounding makes more scores uncertain.
    fft_line: 256,
    fixed_fft: false,
    polls: 64,
    // On an H200, wgpu's validation makes an indirect dispatch 5 µs longer, which is the cost of 3,000 idle workgroups.
    direct_groups: 1024,
    staging_kib: 16 << 10,
    unchecked: false,
    subgroups: Subgroups::Native,
    may_alias: true,
    for_fxc: false,
    withhold: false,
    forces_buckets: false,
};

/// Measured on an H200.
///
/// A single-pass kernel is as fast as the bytes that it has in flight. Registers hold several times
/// what the driver grants of workgroup memory, so tiles stay in registers, and are as large as
/// those allow.
pub const NVIDIA: Tuning = Tuning {
    name: "nvidia",
    needs: Needs { threads: 1024, workgroup_bytes: 48 << 10 },
    // One wave of workgroups is 1% faster than four.
    reduce: Shape { groups: 528, ..Shape::new(512, 16) },
    // 32 items are 6% slower, and 64 no faster.
    scan: Shape::new(256, 48),
    // 128 and 512 threads are 4% slower.
    select: Shape::new(256, 32),
    // On an H100, 16 items are 30% slower over segments. A thread keeps a bit for each, and one more.
    generic_scan: Shape::new(256, 28),
    // 512 threads need over 64 registers each, and are 29% slower.
    rle_encode: Shape::new(256, 32),
    // Two workgroups fit beside each other whatever their size. 16 items are 11% faster for grey
    // bytes, and 20% slower for floats.
    histogram: Shape { groups: 264, ..Shape::new(1024, 8) },
    // The largest tile that fits: 32 items are 15% slower. So is a window of 8.
    sort: Shape { window: 4, groups: 528, ..Shape::new(256, 44) },
    sort_pairs: Shape { window: 4, groups: 528, ..Shape::new(256, 44) },
    // At 2^16, 16 items are 15% slower. They catch up at 2^18.
    tiny_sort: Shape { window: 4, ..Shape::new(256, 4) },
    tiny_len: 1 << 17,
    // 2^20 keys are then one wave of workgroups.
    short_sort: Shape { window: 4, ..Shape::new(256, 32) },
    // Two workgroups fit a multiprocessor. That is 25% faster than 44 items for 6 million depths, and 6% slower at
    // 2^28.
    medium_sort: Shape { window: 4, groups: 528, ..Shape::new(256, 20) },
    medium_len: 1 << 25,
    // Three sweeps are no more passes than a sort by buckets makes.
    bucket_bits: 25,
    // It takes two of the buckets of 2^28 keys. Tiles of half the size are a quarter slower.
    tile_sort: Shape { groups: 264, ..Shape::new(1024, 9) },
    // Four workgroups fit a multiprocessor, and these groups are one wave of them.
    tile_merge: Shape { groups: 528, ..Shape::new(256, 9) },
    // With 9 items, 4,096 keys take 3 µs longer.
    single_tile: Shape::new(1024, 4),
    // 256 and 1,024 threads are 15% and 8% slower.
    top_k: Shape::new(512, 4),
    // At 2^20, a window of 32 is 10% slower, and so are 32 items. The usual tiles catch up at 2^22.
    short: Shape { window: 256, ..Shape::new(256, 16) },
    short_len: 1 << 21,
    histogram_words: 12288,
    // 13% faster for lines of 768, whose workgroups then take less memory.
    fixed_fft: true,
    polls: 256,
    // Checks cost rANS 4%, and the sort 2%.
    unchecked: true,
    ..PORTABLE
};

/// **Not timed.** Chosen from what Mesa's compiler reports for RDNA 2 and Vega (`scripts/backends/registers.py`).
///
/// A single-pass kernel is as fast as the bytes that it has in flight, which is its items times the waves that fit a
/// SIMD. Each shape is the smallest that comes near the most of those. Direct3D 12 and Metal allow 32 KiB.
pub const AMD: Tuning = Tuning {
    name: "amd",
    needs: Needs { threads: 256, workgroup_bytes: 32 << 10 },
    // 56 registers and 18 waves. 32 items take 72 registers, and leave 14 waves.
    scan: Shape::new(256, 24),
    rle_encode: Shape::new(256, 24),
    // It takes the same 56 registers with 24 items.
    select: Shape::new(256, 32),
    // 14 waves, where 20 items have 16. On Vega both have 4.
    generic_scan: Shape::new(256, 28),
    // 14 waves. With 24 items there are 8.
    sort: Shape { window: 4, ..Shape::new(256, 16) },
    // 120 registers and 8 waves, from 16 items up to the most that fit.
    sort_pairs: Shape { window: 4, ..Shape::new(256, 28) },
    ..PORTABLE
};

/// **Not timed.** Chosen from what Mesa's compiler reports for Xe-LP (`scripts/backends/registers.py`).
///
/// A hardware thread has 128 registers. A kernel that needs more at 16 lanes is compiled for 8, and one that needs more
/// still spills. Each shape is the largest that avoids the next of those steps.
pub const INTEL: Tuning = Tuning {
    name: "intel",
    needs: Needs { threads: 256, workgroup_bytes: 32 << 10 },
    // 24 items are compiled for 8 lanes.
    scan: Shape::new(256, 16),
    rle_encode: Shape::new(256, 16),
    // So are 32 here, 12 in a generic scan, and 16 in a sort.
    select: Shape::new(256, 24),
    generic_scan: Shape::new(256, 8),
    sort: Shape { window: 4, ..Shape::new(256, 12) },
    // Pairs have 8 lanes at any size, and spill from 24 items on.
    sort_pairs: Shape { window: 4, ..Shape::new(256, 16) },
    ..PORTABLE
};

/// **Not timed**, and Apple's compiler has not seen it. Metal gives 32 KiB and 32 lanes.
///
/// So every thread of a sort can hold keys, which at 16 KiB a quarter cannot, and a workgroup of 256 has the 8
/// subgroups that it has on NVIDIA. The items are the most that stay within 56 registers on both of AMD's generations.
pub const APPLE: Tuning = Tuning {
    name: "apple",
    needs: Needs { threads: 256, workgroup_bytes: 32 << 10 },
    scan: Shape::new(256, 16),
    rle_encode: Shape::new(256, 16),
    select: Shape::new(256, 32),
    generic_scan: Shape::new(256, 12),
    ..PORTABLE
};

/// For a CPU that stands in for a GPU. It has the portable shapes, and so is not a row of its own.
///
/// Its workgroups are slow to start, even idle ones. And Debian 12's lavapipe ends a thread's loops after 65,535 turns
/// in all, which sorting a large bucket could take.
const SOFTWARE: Tuning = Tuning { bucket_len: u32::MAX, direct_groups: 16, ..PORTABLE };

/// The whole table.
pub const ROWS: [Tuning; 5] = [PORTABLE, NVIDIA, AMD, INTEL, APPLE];

impl Tuning {
    /// The row for an adapter with this PCI vendor and this name, if it has what that row needs.
    pub fn for_adapter(vendor: u32, name: &str, has: Needs) -> Self {
        // Metal gives no vendor's number, but every adapter's name starts with its maker's.
        let row = match (vendor, name.split([' ', '(']).next()) {
            (0x10de, _) => NVIDIA,
            (0x1002, _) | (0, Some("AMD")) => AMD,
            (0x8086, _) | (0, Some("Intel")) => INTEL,
            (0x106b, _) | (_, Some("Apple")) => APPLE,
            // Mesa's, Google's and Microsoft's adapters in software.
            (0x10005 | 0x1ae0 | 0x1414, _) => SOFTWARE,
            _ => PORTABLE,
        };
        let fits =
            has.threads >= row.needs.threads && has.workgroup_bytes >= row.needs.workgroup_bytes;
        let row = if fits { row } else { PORTABLE };
        #[cfg(feature = "testing")]
        if let Some(emulation) = super::emulation::Emulation::from_environment() {
            return Self { subgroups: Subgroups::Emulated(emulation), ..row };
        }
        row
    }

    /// The shape of a single-pass kernel for `capacity` words.
    pub fn single_pass(&self, usual: fn(&Self) -> Shape, capacity: usize) -> Shape {
        if capacity <= self.short_len as usize { self.short } else { usual(self) }
    }

    /// The shape of a sort's sweeps for `capacity` keys. `is_wide` says that a key or a value has two words.
    pub fn sweep(&self, capacity: usize, with_values: bool, is_wide: bool) -> Shape {
        match with_values {
            _ if capacity <= self.tiny_len as usize => self.tiny_sort,
            _ if capacity <= self.short_len as usize => self.short_sort,
            true if capacity <= self.medium_len as usize && !is_wide => self.medium_sort,
            true => self.sort_pairs,
            false => self.sort,
        }
    }

    /// All the shapes that [`Tuning::sweep`] chooses from.
    pub fn sweeps(&self) -> [Shape; 5] {
        [self.tiny_sort, self.short_sort, self.medium_sort, self.sort, self.sort_pairs]
    }

    /// Sets the entry called `name`, such as `polls` or `scan.items`, and says whether there is one.
    #[must_use]
    pub fn set(&mut self, name: &str, value: u32) -> bool {
        let Some((kernel, field)) = name.split_once('.') else {
            match name {
                "histogram_words" => self.histogram_words = value,
                "unchecked" => self.unchecked = value != 0,
                "may_alias" => self.may_alias = value != 0,
                "direct_area" => self.direct_area = value,
                "fft_line" => self.fft_line = value,
                "fixed_fft" => self.fixed_fft = value != 0,
                "short_len" => self.short_len = value,
                "tiny_len" => self.tiny_len = value,
                "medium_len" => self.medium_len = value,
                "bucket_len" => self.bucket_len = value,
                "bucket_bits" => self.bucket_bits = value.max(17),
                "direct_groups" => self.direct_groups = value,
                "top_k_len" => self.top_k_len = value,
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
            "generic_scan" | "fold" => &mut self.generic_scan,
            "select" => &mut self.select,
            "rle_encode" => &mut self.rle_encode,
            "rle_decode" => &mut self.rle_decode,
            "histogram" => &mut self.histogram,
            "single_tile" => &mut self.single_tile,
            "tiny_sort" => &mut self.tiny_sort,
            "short_sort" => &mut self.short_sort,
            "tile_merge" => &mut self.tile_merge,
            "medium_sort" => &mut self.medium_sort,
            "tile_sort" => &mut self.tile_sort,
            "top_k" => &mut self.top_k,
            "sort" => &mut self.sort,
            "sort_pairs" => &mut self.sort_pairs,
            _ => return false,
        };
        match field {
            "workgroup" => shape.workgroup = value,
            "items" => shape.items = value,
            "window" => shape.window = value,
            "groups" => shape.groups = value,
            _ => return false,
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vendor_gets_its_row_if_the_limits_allow() {
        for (vendor, name, expected) in [
            (0x1002, "Radeon RX 7800 XT", "amd"),
            (0, "AMD Radeon Pro 5500M", "amd"),
            (0, "Intel(R) UHD Graphics 630", "intel"),
            (0, "Apple M2", "apple"),
            (0x10de, "NVIDIA GeForce RTX 4070", "portable"),
            (0x5143, "Adreno (TM) 740", "portable"),
        ] {
            let row = |workgroup_bytes| {
                Tuning::for_adapter(vendor, name, Needs { threads: 256, workgroup_bytes }).name
            };
            assert_eq!([row(32 << 10), row(16 << 10)], [expected, "portable"]);
        }
    }
}
