// Stores the input's length in the first word of a tile state, and clears the words after it. A workgroup takes a tile.

import package::block::thread::{TILE, WORKGROUP, thread};
import package::util::dispatch::params;
import package::util::length::{Length, input_length};

@group(0) @binding(0) var<storage, read_write> tile_state: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    // How many words are written, the length included.
    words: u32,
}

fn main(group: u32) {
    let end = min((group + 1u) * TILE, params.words);
    for (var at = group * TILE + thread; at < end; at += WORKGROUP) {
        tile_state[at] = select(0u, input_length(), at == 0u);
    }
}
