// Run-length encoding of 32-bit elements, in one pass.
//
// Each workgroup finds the runs that end in one tile, as `tails.wesl` describes. The look-back gives the number of
// earlier runs and where the last of them ended, so a run may span any number of tiles.

import upsweep_gpu::block::look_back::{look_back, publish_aggregate};
import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::single_pass::{claim_input_tile, last_tile};
import package::rle::tails::{find_tails, scan_tails, store_runs};
@publish import upsweep_gpu::util::input_words::{can_load_vectors, load_item, load_vector};
@publish import package::rle::tails::{EXACT, STATUS_WORDS, Value, combine, from_status, identity, to_status};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> input_vectors: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> values: array<u32>;
@group(0) @binding(3) var<storage, read_write> lengths: array<u32>;
@group(0) @binding(4) var<storage, read_write> count: array<u32>;
@group(0) @binding(5) var<storage, read_write> tile_state: array<atomic<u32>>;

struct Params {
    groups: u32,
    known_length: u32,
    input_offset: u32,
    values_offset: u32,
    lengths_offset: u32,
    count_offset: u32,
}

fn store_run(slot: u32, value: u32, length: u32) {
    values[params.values_offset + slot] = value;
    lengths[params.lengths_offset + slot] = length;
}

// The look-back's fallback. A stalled tile is never the last, so the item after it exists.
fn tile_aggregate(tile: u32) -> Value {
    var own = identity();
    for (var at = tile * TILE + thread; at < (tile + 1u) * TILE; at += WORKGROUP) {
        if load_item(at) != load_item(at + 1u) {
            own = Value(own.x + 1u, at + 1u);
        }
    }
    return block_reduce(own);
}

fn main(group: u32) {
    let own = claim_input_tile();
    let tile = own.tile;
    if tile > last_tile(own.len) {
        return;
    }
    let tails = find_tails(tile, own.len);
    let scanned = scan_tails(tile, tails);
    publish_aggregate(tile, scanned.aggregate);
    let prefix = look_back(tile, scanned.aggregate);

    workgroupBarrier();
    store_runs(tile, prefix);
    if thread == WORKGROUP - 1u && tile == last_tile(own.len) {
        count[params.count_offset] = prefix.x + scanned.exclusive.x + countOneBits(tails);
    }
}
