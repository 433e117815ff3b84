// The second pass of the summed-area tables. Each workgroup scans one row in place, a tile at a time. It also writes
// the zeros of the first row and the first column.

import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{ITEMS, TILE, thread};
import upsweep_gpu::util::dispatch::params;
import package::picture::Picture;
@publish import package::matching::sums::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> integrals: array<Value>;

struct Params {
    picture: Picture,
    groups: u32,
}

fn main(row: u32) {
    let pitch = params.picture.width + 1u;
    let is_top = row % (params.picture.height + 1u) == 0u;
    var earlier = Value();
    for (var start = 0u; start < pitch; start += TILE) {
        let first = start + thread * ITEMS;
        var sums: array<Value, ITEMS>;
        var sum = Value();
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let entry = integrals[row * pitch + min(first + item, params.picture.width)];
            sum = combine(sum, select(Value(), entry, !is_top && first + item - 1u < params.picture.width));
            sums[item] = sum;
        }
        let scanned = block_scan(sum);
        let before = combine(earlier, scanned.exclusive);
        for (var item = 0u; item < ITEMS; item++) { // unroll
            if first + item < pitch {
                integrals[row * pitch + first + item] = combine(before, sums[item]);
            }
        }
        earlier = combine(earlier, scanned.aggregate);
    }
}
