use upsweep_gpu::plan::{Cover, Indirect, Player, Scratch, Shape, Span, Steps};

use crate::Result;
use crate::primitives::segments::kernels::{SegmentIndex, Segments};
use crate::runtime::kernels::{Keys, payload, program, tile_count};
use crate::shaders::segmented_sort::{merge_runs, runs, sort_runs};

const SHAPE: Shape = Shape { groups: 4096, ..Shape::new(256, 4) };
const RUN: usize = runs::RUN as usize;
/// As in `runs.wesl`.
const TILE_KEYS: usize = SHAPE.tile() - RUN;
/// Up to so many keys, a round with nothing to merge costs nearly as much as any other.
const SHORT: usize = 1 << 21;

#[derive(Debug)]
pub(crate) struct SegmentedSortKernels {
    /// The base-2 logarithm of the pieces that a round merges.
    way_bits: u32,
    index: SegmentIndex,
    sort_runs: sort_runs::Kernel,
    merge_runs: merge_runs::Kernel,
    spare_keys: Scratch,
    spare_values: Scratch,
    tile_rounds: Scratch,
    indirect: Indirect,
}

impl SegmentedSortKernels {
    pub fn new(gpu: &dyn Player, keys: Keys, value_words: usize, capacity: usize) -> Result<Self> {
        let way_bits = if capacity <= SHORT { gpu.tuning().short_ways.ilog2() } else { 1 };
        let program = program(gpu, SHAPE)
            .with(keys.constants())
            .with(payload(value_words))
            .with(runs::Constants { way_bits });
        Ok(Self {
            way_bits,
            index: SegmentIndex::new(gpu, TILE_KEYS, capacity)?,
            indirect: Indirect::new(gpu)?,
            sort_runs: program.compile()?,
            merge_runs: program.compile()?,
            spare_keys: Scratch::new(gpu, "spare keys", capacity * keys.words)?,
            spare_values: Scratch::new(gpu, "spare values", capacity * value_words)?,
            tile_rounds: Scratch::new(gpu, "the tiles' rounds", tile_count(capacity, TILE_KEYS))?,
        })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [keys, values]: [Span<'a>; 2],
        segments: Segments<'a>,
    ) {
        let (offsets, tile_segments) = (segments.offsets, self.index.span());
        let [spare_keys, spare_values, tile_rounds] =
            [&self.spare_keys, &self.spare_values, &self.tile_rounds].map(Scratch::span);
        let (length, tiles) =
            (self.index.add(steps, segments, keys.len()), Cover::tiles(TILE_KEYS));
        let [tiles, merging] =
            self.indirect.cover(steps, length, [tiles, tiles.at_most(SHAPE.groups as usize)]);
        let args = sort_runs::Args {
            keys,
            values,
            spare_keys,
            spare_values,
            offsets,
            tile_segments,
            tile_rounds,
        };
        steps.dispatch(&self.sort_runs, tiles, args);
        let doublings = keys.len().div_ceil(RUN).next_power_of_two().ilog2();
        for round in 0..doublings.div_ceil(self.way_bits) {
            let args = merge_runs::Args {
                keys,
                values,
                spare_keys,
                spare_values,
                offsets,
                tile_segments,
                tile_rounds,
                round,
            };
            steps.dispatch(&self.merge_runs, merging, args);
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.index.scratch_bytes()
            + self.spare_keys.bytes()
            + self.spare_values.bytes()
            + self.tile_rounds.bytes()
            + self.indirect.bytes()
    }
}
