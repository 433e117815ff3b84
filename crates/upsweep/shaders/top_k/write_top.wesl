// Each thread writes one of the first sorted candidates. It reads the key from the input again, since a radix key has
// lost the sign of a zero and the payload of a NaN.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::keys::Key;
import package::elements::stored_keys::{SortedKey, load_key, store_sorted_key};

@group(0) @binding(0) var<storage, read_write> keys: array<Key>;
@group(0) @binding(1) var<storage, read_write> indices: array<u32>;
@group(0) @binding(2) var<storage, read_write> sorted_keys: array<SortedKey>;
@group(0) @binding(3) var<storage, read_write> top_indices: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    keys_offset: u32,
    sorted_keys_offset: u32,
    top_indices_offset: u32,
    top: u32,
}

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at < min(params.top, input_length()) {
        store_sorted_key(at, load_key(indices[at]));
        top_indices[params.top_indices_offset + at] = indices[at];
    }
}
