// A caller's kernel that uses every block primitive, so that `upsweep kernels` gives them all to the compilers.

import upsweep_gpu::block::look_back::{claim_tile, look_back, publish_aggregate};
import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::sort::block_sort;
import upsweep_gpu::block::thread::{ITEMS, WORKGROUP, thread};
@publish import upsweep_gpu::block::sum::{EXACT, STATUS_WORDS, Value, combine, from_status, identity, to_status};

@group(0) @binding(0) var<storage, read_write> items: array<array<u32, ITEMS>>;
@group(0) @binding(1) var<storage, read_write> tile_state: array<atomic<u32>>;

fn tile_aggregate(tile: u32) -> Value {
    return block_reduce(tile + thread);
}

fn main(group: u32) {
    let tile = claim_tile();
    var keys = items[tile * WORKGROUP + thread];
    var values = keys;
    block_sort(&keys, &values, 32u);
    let aggregate = tile_aggregate(tile);
    publish_aggregate(tile, aggregate);
    values[0] += keys[0] + look_back(tile, aggregate);
    items[tile * WORKGROUP + thread] = values;
}
