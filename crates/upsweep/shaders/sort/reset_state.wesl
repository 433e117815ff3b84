// Stores the input's length in the first word of the sort's tile state, and clears the words after it. A workgroup
// takes a tile.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};

@group(0) @binding(0) var<storage, read_write> tile_state: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    // The most words that are written, the length included.
    words: u32,
}

fn main(group: u32) {
    let end = min((group + 1u) * TILE, params.words);
    for (var at = group * TILE + thread; at < end; at += WORKGROUP) {
        tile_state[at] = select(0u, input_length(), at == 0u);
    }
}
