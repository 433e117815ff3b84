// Prepares `tile_segments` for `search.wesl`. Each thread finds the segment that one tile starts in, by a binary search
// of all the offsets.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::segments::search::{FIRST_TILE, ROUND_MARKS, UNCLAMPED_COUNT, offset_of, segment_among};

@group(0) @binding(0) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(1) var<storage, read_write> tile_segments: array<u32>;

struct Params {
    // The number of segments.
    length: Length,
    groups: u32,
    offsets_offset: u32,
    // The size of a tile in the kernel that will search, and how many it has.
    tile_len: u32,
    tiles: u32,
    // The last offset is clamped to this.
    max_elements: u32,
}

fn main(group: u32) {
    let tile = group * WORKGROUP + thread;
    let count = input_length();
    if tile == 0u {
        let elements = select(0u, offset_of(count), count > 0u);
        tile_segments[0] = min(elements, params.max_elements);
        tile_segments[1] = count;
        tile_segments[UNCLAMPED_COUNT] = elements;
    }
    if ROUND_MARKS + tile < FIRST_TILE {
        tile_segments[ROUND_MARKS + tile] = 0u;
    }
    if tile <= params.tiles {
        tile_segments[FIRST_TILE + tile] = segment_among(tile * params.tile_len, 0u, max(count, 1u) - 1u);
    }
}
