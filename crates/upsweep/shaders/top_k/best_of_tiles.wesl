// One round of a tournament. Each workgroup sorts a tile of radix keys with their indices, and passes on its best K.
//
// The winners stay in the order of their tiles, and the sort is stable, so equal keys never change their order.

import upsweep_gpu::block::thread::{ITEMS, TILE, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::keys::{Key};
import package::sort::distribution::{rank_by_distribution, ranks, set_one_segment, slot_of};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> radix_keys: array<Key>;
@group(0) @binding(1) var<storage, read_write> indices: array<u32>;
@group(0) @binding(2) var<storage, read_write> best_keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> best_indices: array<u32>;

struct Params {
    // That of the first round's input.
    length: Length,
    groups: u32,
    // K, which is at most half a tile.
    top: u32,
    round: u32,
    // Whether each key's index is its place, and is not read.
    makes_indices: u32,
}

var<workgroup> shared_len: u32;

fn main(group: u32) {
    if thread == 0u {
        var len = input_length();
        for (var round = 0u; round < params.round; round++) {
            len = len / TILE * params.top + min(len % TILE, params.top);
        }
        shared_len = len;
    }
    let len = workgroupUniformLoad(&shared_len);
    let first = group * TILE;
    if first >= len {
        return;
    }
    let count = min(len - first, TILE);
    var keys: array<Key, ITEMS>;
    var own_indices: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let at = first + min(slot_of(item), count - 1u);
        keys[item] = radix_keys[at];
        own_indices[item] = at;
        if params.makes_indices == 0u {
            own_indices[item] = indices[at];
        }
    }
    set_one_segment(count);
    rank_by_distribution(keys, count, false);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        if ranks[item] < min(params.top, count) {
            best_keys[group * params.top + ranks[item]] = keys[item];
            best_indices[group * params.top + ranks[item]] = own_indices[item];
        }
    }
}
