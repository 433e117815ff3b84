// Finds the segments at both ends of each window of `runs.wesl`, with a thread for each. The workgroups that sort and
// merge then wait for only one load before they can load their keys.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import package::segmented_sort::runs::{RUN, WINDOW_WORDS, Segment, rounds_for};
import package::segments::search::{ROUND_MARKS, element_count, offset_of, segment_of};

@group(0) @binding(0) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(1) var<storage, read_write> tile_segments: array<u32>;
@group(0) @binding(2) var<storage, read_write> windows: array<u32>;

struct Params {
    groups: u32,
    offsets_offset: u32,
}

fn main(group: u32) {
    let window = (group * WORKGROUP + thread) / 2u;
    let side = thread % 2u;
    let len = element_count();
    if window * RUN >= len {
        return;
    }
    let index = min(window * RUN + side * (RUN - 1u), len - 1u);
    let number = segment_of(index, window);
    var segment = Segment(number, offset_of(number), min(offset_of(number + 1u), len));
    // An element that is in no segment counts as one by itself.
    if index < segment.start || index >= segment.end {
        segment = Segment(number, index, index + 1u);
    }
    let at = window * WINDOW_WORDS + 3u * side;
    windows[at] = segment.number;
    windows[at + 1u] = segment.start;
    windows[at + 2u] = segment.end;

    // Mark the rounds that have work. Threads race here, but all who write a mark write the same.
    for (var round = 0u; round < rounds_for(segment) && segment.start >= window * RUN; round++) {
        tile_segments[ROUND_MARKS + round] = 1u;
    }
}
