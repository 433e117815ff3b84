use upsweep_gpu::plan::{Cover, Indirect, Player, Scratch, Shape, Span, Steps};

use crate::Result;
use crate::primitives::segments::kernels::{SegmentIndex, Segments};
use crate::primitives::sort::wide_values::{self, WideValues};
use crate::runtime::kernels::{Keys, payload, program, tile_count};
use crate::shaders::segmented_sort::{merge_runs, runs, sort_runs};

const SHAPE: Shape = Shape { groups: 4096, ..Shape::new(256, 4) };
const RUN: usize = runs::RUN as usize;
/// As in `runs.wesl`.
const TILE_KEYS: usize = SHAPE.tile() - RUN;
/// Up to so many keys, a round with nothing to merge costs nearly as much as any other.
const SHORT: usize = 1 << 21;

#[derive(Debug)]
pub struct SegmentedSortKernels {
    /// The base-2 logarithm of the pieces that a round merges.
    way_bits: u32,
    index: SegmentIndex,
    sort_runs: sort_runs::Kernel,
    merge_runs: merge_runs::Kernel,
    wide_values: Option<WideValues>,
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
            .with(payload(wide_values::payload_words(value_words)))
            .with(runs::Constants { way_bits });
        let spare_words = wide_values::spare_words(value_words, capacity);
        Ok(Self {
            way_bits,
            index: SegmentIndex::new(gpu, TILE_KEYS, capacity)?,
            indirect: Indirect::new(gpu)?,
            sort_runs: program.compile()?,
            merge_runs: program.compile()?,
            wide_values: WideValues::new(gpu, value_words)?,
            spare_keys: Scratch::temporary(gpu, "spare keys", capacity * keys.words)?,
            spare_values: Scratch::temporary(gpu, "spare values", spare_words)?,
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
        let (spare, tile_rounds) =
            ([self.spare_keys.span(), self.spare_values.span()], self.tile_rounds.span());
        let (length, tiles) =
            (self.index.add(steps, segments, keys.len()), Cover::tiles(TILE_KEYS));
        let copying = self.wide_values.as_ref().map_or(tiles, |wide| wide.cover);
        let covers = [tiles, tiles.at_most(SHAPE.groups as usize), copying];
        let [tiles, merging, copying] = self.indirect.cover(steps, length, covers);

        let (sorted_keys, spare_keys) = (keys, spare[0]);
        let [sorted_values, spare_values] = match self.wide_values {
            Some(_) => wide_values::index_arrays(spare[1], keys.len()),
            None => [values, spare[1]],
        };
        let args = sort_runs::Args {
            sorted_keys,
            sorted_values,
            spare_keys,
            spare_values,
            offsets,
            tile_segments,
            tile_rounds,
            makes_indices: self.wide_values.is_some().into(),
        };
        steps.dispatch(&self.sort_runs, tiles, args);
        let doublings = keys.len().div_ceil(RUN).next_power_of_two().ilog2();
        for round in 0..doublings.div_ceil(self.way_bits) {
            let args = merge_runs::Args {
                sorted_keys,
                sorted_values,
                spare_keys,
                spare_values,
                offsets,
                tile_segments,
                tile_rounds,
                round,
            };
            steps.dispatch(&self.merge_runs, merging, args);
        }
        if let Some(wide_values) = &self.wide_values {
            wide_values.add_in_place(steps, values, spare, (length, copying));
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.index.scratch_bytes()
            + self.spare_keys.bytes()
            + self.spare_values.bytes()
            + self.tile_rounds.bytes()
            + self.indirect.bytes()
            + self.wide_values.as_ref().map_or(0, WideValues::scratch_bytes)
    }
}
