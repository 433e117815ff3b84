// Builds the tree that `best.wesl` describes. Each workgroup takes one row, and each thread whole segments of it.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{ITEMS, WORKGROUP, thread};
import package::matching::best::{SEGMENT, Search, candidate, segment_at, segments};
@publish import package::matching::best::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> scores: array<f32>;
@group(0) @binding(1) var<storage, read_write> bests: array<vec4<u32>>;

struct Params {
    search: Search,
    groups: u32,
    scores_offset: u32,
}

fn main(y: u32) {
    var in_row = identity();
    for (var segment = thread; segment < segments(); segment += WORKGROUP) {
        var best = identity();
        for (var lane = 0u; lane < ITEMS; lane++) { // unroll
            best = combine(best, candidate(y, segment * SEGMENT + lane, true));
        }
        bests[segment_at(y, segment)] = vec4(best, 0u, 0u);
        in_row = combine(in_row, best);
    }
    in_row = block_reduce(in_row);
    if thread == 0u {
        bests[y] = vec4(in_row, 0u, 0u);
    }
}
