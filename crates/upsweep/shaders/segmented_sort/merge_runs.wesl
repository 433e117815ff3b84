// One round of the segmented sort's merging. The output is cut where the runs were, and each piece into PARTS tiles.
//
// The host cannot know the segments' sizes, so it dispatches every round that the longest possible one needs. A round
// with no work returns at once, and others skip the segments that are finished.

import upsweep_gpu::block::thread::{TILE, thread};
import upsweep_gpu::util::dispatch::params;
import package::elements::keys::{Key, radix_key};
import package::elements::payload::Payload;
import package::elements::stored_keys::SortedKey;
import package::segmented_sort::runs::{RUN, first_run_in, rounds_for, segments_at_ends};
import package::segments::search::{ROUND_MARKS, element_count};
import package::sort::merge_tile::{merge_tile, runs_around};

@group(0) @binding(0) var<storage, read_write> sorted_keys: array<SortedKey>;
@group(0) @binding(1) var<storage, read_write> sorted_values: array<Payload>;
@group(0) @binding(2) var<storage, read_write> spare_keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> spare_values: array<Payload>;
@group(0) @binding(4) var<storage, read_write> windows: array<u32>;
@group(0) @binding(5) var<storage, read_write> tile_segments: array<u32>;

struct Params {
    groups: u32,
    sorted_keys_offset: u32,
    sorted_values_offset: u32,
    round: u32,
}

const PARTS = (RUN + TILE - 1u) / TILE;
const PART = (RUN + PARTS - 1u) / PARTS;

// The length of the input, or 0 if this round has no work.
var<workgroup> shared_len: u32;

fn compared_key(key: Key) -> Key {
    return radix_key(key);
}

fn main(group: u32) {
    if thread == 0u {
        shared_len = tile_segments[ROUND_MARKS + params.round] * element_count();
    }
    let len = workgroupUniformLoad(&shared_len);
    for (var task = group; task / PARTS * RUN < len; task += params.groups) {
        let window = task / PARTS;
        let ends = segments_at_ends(window);
        for (var side = u32(ends[0].start == ends[1].start); side < 2u; side++) {
            var segment = ends[0];
            if side == 1u {
                segment = ends[1];
            }
            let run = first_run_in(window, segment);
            let first = run + task % PARTS * PART;
            let end = min(min(first + PART, run + RUN), segment.end);
            let rounds = rounds_for(segment);
            if params.round < rounds && first < end {
                let in_spare = (rounds - params.round) % 2u == 1u;
                let runs = runs_around(first, segment.start, segment.end, RUN << params.round, in_spare);
                merge_tile(runs, first, end - first);
            }
        }
    }
}
