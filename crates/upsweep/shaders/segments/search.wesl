// Finds the segment that an element belongs to, in the kernel's binding `offsets`.
//
// `index_tiles.wesl` has already found the segment that each tile starts in, so a search covers only the few segments
// of one tile. Offsets that do not rise give wrong results, but no index leaves its slice.

import upsweep_gpu::util::dispatch::params;
import kernel::{offsets, tile_segments};

// The words of `tile_segments`. The first two are the number of elements and the number of segments, and the third is
// the number of elements before it was clamped. Then come 32 words that start as 0, in which the segmented sort marks
// the rounds that have work, and then the tiles' first segments.
const UNCLAMPED_COUNT = 2u;
const ROUND_MARKS = 3u;
const FIRST_TILE = 35u;

fn element_count() -> u32 {
    return tile_segments[0];
}

fn segment_count() -> u32 {
    return tile_segments[1];
}

fn first_segment(tile: u32) -> u32 {
    return tile_segments[FIRST_TILE + tile];
}

fn offset_of(segment: u32) -> u32 {
    return offsets[params.offsets_offset + segment];
}

// The last of the segments from `first` to `last` that starts at or before `index`, or else `first`.
fn segment_among(index: u32, first: u32, last: u32) -> u32 {
    var low = first;
    var high = last;
    while low < high {
        let middle = (low + high + 1u) / 2u;
        let has_begun = offset_of(middle) <= index;
        low = select(low, middle, has_begun);
        high = select(middle - 1u, high, has_begun);
    }
    return low;
}

// The segment of an element of this tile.
fn segment_of(index: u32, tile: u32) -> u32 {
    return segment_among(index, first_segment(tile), first_segment(tile + 1u));
}
