// Clears the sort's tile state. A workgroup takes a tile of words.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;

@group(0) @binding(0) var<storage, read_write> tile_state: array<u32>;

struct Params {
    groups: u32,
    // The most words that are written.
    words: u32,
}

fn main(group: u32) {
    let end = min((group + 1u) * TILE, params.words);
    for (var at = group * TILE + thread; at < end; at += WORKGROUP) {
        tile_state[at] = 0u;
    }
}
