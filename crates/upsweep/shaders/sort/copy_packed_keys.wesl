// Does for packed keys what `copy_back.wesl` does for whole words. The caller's slice may start and end within a word.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::keys::Key;
import package::elements::stored_keys::{SortedKey, load_key, store_sorted_key};

@group(0) @binding(0) var<storage, read_write> keys: array<Key>;
@group(0) @binding(1) var<storage, read_write> sorted_keys: array<SortedKey>;

struct Params {
    length: Length,
    groups: u32,
    keys_offset: u32,
    sorted_keys_offset: u32,
}

fn main(group: u32) {
    let end = min((group + 1u) * TILE, input_length());
    for (var index = group * TILE + thread; index < end; index += WORKGROUP) {
        store_sorted_key(index, load_key(index));
    }
}
