// For the Python package: the other half of a round of `count_digits.wesl`. A workgroup scans one result's counts, and
// clears them for the next round. The thread whose byte holds the rank adds it to the prefix.

import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::arrays::ranked::{store_element, with_digit};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};

// Those of the results. If there are fewer, they repeat.
@group(0) @binding(0) var<storage, read_write> ranks: array<u32>;
@group(0) @binding(1) var<storage, read_write> found: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> output: array<u32>;

struct Params {
    groups: u32,
    kind: u32,
    words: u32,
    rank_count: u32,
    bits: u32,
}

fn main(result: u32) {
    let so_far = found[result];
    let count = counts[result * WORKGROUP + thread];
    counts[result * WORKGROUP + thread] = 0u;
    let under = so_far.z + block_scan(count).exclusive;
    // Every thread has read what one of them is about to replace.
    storageBarrier();
    let rank = ranks[result % params.rank_count];
    if under <= rank && rank < under + count {
        let prefix = with_digit(so_far.xy, params.bits, 8u, thread);
        found[result] = vec4(prefix, under, 0u);
        store_element(result, prefix);
    }
}
