// Each thread lists one key of the blocks that were chosen, with its index. The blocks are in input order, so a stable
// sort of the list puts equal keys in that order too. A place past the length gets LAST_KEY.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::keys::{LAST_KEY, Key, radix_key};
import package::elements::stored_keys::load_key;

@group(0) @binding(0) var<storage, read_write> keys: array<Key>;
@group(0) @binding(1) var<storage, read_write> chosen_blocks: array<u32>;
@group(0) @binding(2) var<storage, read_write> radix_keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> indices: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    keys_offset: u32,
    block_len: u32,
    candidates: u32,
}

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at < params.candidates {
        let index = chosen_blocks[at / params.block_len] * params.block_len + at % params.block_len;
        let len = input_length();
        radix_keys[at] = select(LAST_KEY, radix_key(load_key(min(index, max(len, 1u) - 1u))), index < len);
        indices[at] = index;
    }
}
