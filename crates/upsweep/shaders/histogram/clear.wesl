// Sets a slice to zero, so that the caller's buffer needs no usage but STORAGE. A workgroup takes a tile.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;

@group(0) @binding(0) var<storage, read_write> words: array<u32>;

struct Params {
    groups: u32,
    words_offset: u32,
    len: u32,
}

fn main(group: u32) {
    let end = min((group + 1u) * TILE, params.len);
    for (var at = group * TILE + thread; at < end; at += WORKGROUP) {
        words[params.words_offset + at] = 0u;
    }
}
