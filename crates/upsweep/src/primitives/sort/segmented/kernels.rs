use upsweep_gpu::plan::{Cover, Indirect, Player, Scratch, Shape, Span, Steps};

use crate::Result;
use crate::primitives::segments::kernels::{SegmentIndex, Segments};
use crate::primitives::sort::kernels::{is_unchecked, tile_program, tile_shape};
use crate::primitives::sort::wide_values::{self, WideValues};
use crate::runtime::kernels::{Keys, payload, program, tile_count};
use crate::shaders::segmented_sort::{find_windows, merge_runs, runs, sort_runs};

const FINDING: Shape = Shape::new(64, 1);

#[derive(Debug)]
pub struct SegmentedSortKernels {
    /// The keys of a run.
    run: usize,
    /// The workgroups that sort the runs, and those of a round.
    covers: [Cover; 2],
    index: SegmentIndex,
    find_windows: find_windows::Kernel,
    sort_runs: sort_runs::Kernel,
    merge_runs: merge_runs::Kernel,
    wide_values: Option<WideValues>,
    spare_keys: Scratch,
    spare_values: Scratch,
    windows: Scratch,
    indirect: Indirect,
}

impl SegmentedSortKernels {
    pub fn new(gpu: &dyn Player, keys: Keys, value_words: usize, capacity: usize) -> Result<Self> {
        let [sorting, merging] =
            [gpu.tuning().tile_sort, gpu.tuning().tile_merge].map(|shape| tile_shape(shape, keys));
        // A run is shorter than a tile, so that short segments which reach out of their window still fit.
        let run = sorting.tile() * 8 / 9;
        let runs = runs::Constants { run: run as u32 };
        let of_tiles = |shape| {
            tile_program(gpu, shape, keys)
                .with(payload(wide_values::payload_words(value_words)))
                .with(runs.clone())
        };
        let sort_runs = of_tiles(sorting);
        let sort_runs = if is_unchecked(gpu) {
            // SAFETY: whatever the offsets are, `find_windows` keeps each segment within the clamped length, and the
            // kernel checks each key's range of slots. All other indices come from counting a tile's own keys.
            unsafe { sort_runs.without_bounds_checks() }
        } else {
            sort_runs
        };
        let spare_words = wide_values::spare_words(value_words, capacity);
        Ok(Self {
            run,
            covers: [
                Cover::tiles(run).at_most(sorting.groups as usize),
                Cover::tiles(run / run.div_ceil(merging.tile()))
                    .plus(run)
                    .at_most(merging.groups as usize),
            ],
            index: SegmentIndex::new(gpu, run, capacity)?,
            indirect: Indirect::new(gpu)?,
            find_windows: program(gpu, FINDING).with(runs.clone()).compile()?,
            sort_runs: sort_runs.compile()?,
            merge_runs: of_tiles(merging).compile()?,
            windows: Scratch::new(
                gpu,
                "windows",
                tile_count(capacity, run) * runs::WINDOW_WORDS as usize,
            )?,
            wide_values: WideValues::new(gpu, value_words)?,
            spare_keys: Scratch::temporary(gpu, "spare keys", capacity * keys.words)?,
            spare_values: Scratch::temporary(gpu, "spare values", spare_words)?,
        })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [keys, values]: [Span<'a>; 2],
        segments: Segments<'a>,
    ) {
        let (offsets, tile_segments) = (segments.offsets, self.index.span());
        let spare = [self.spare_keys.span(), self.spare_values.span()];
        let (length, windows) = (self.index.add(steps, segments, keys.len()), self.windows.span());
        let finding = Cover::tiles(self.run * FINDING.tile() / 2);
        let copying = self.wide_values.as_ref().map_or(finding, |wide| wide.cover);
        let covers = [finding, self.covers[0], self.covers[1], copying];
        let [finding, sorting, merging, copying] = self.indirect.cover(steps, length, covers);
        steps.dispatch(
            &self.find_windows,
            finding,
            find_windows::Args { offsets, tile_segments, windows },
        );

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
            windows,
            makes_indices: self.wide_values.is_some().into(),
        };
        steps.dispatch(&self.sort_runs, sorting, args);
        for round in 0..keys.len().div_ceil(self.run).next_power_of_two().ilog2() {
            let args = merge_runs::Args {
                sorted_keys,
                sorted_values,
                spare_keys,
                spare_values,
                windows,
                tile_segments,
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
            + self.windows.bytes()
            + self.indirect.bytes()
            + self.wide_values.as_ref().map_or(0, WideValues::scratch_bytes)
    }
}
