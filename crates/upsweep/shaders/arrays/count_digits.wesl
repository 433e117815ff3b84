// For the Python package: half of a round of radix select in long, contiguous lines. A workgroup counts the next byte of
// the keys in one tile of a line, for one result. `pick_digit.wesl` is the other half.

import upsweep_gpu::block::thread::{ITEMS, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::arrays::ranked::{digit_after, has_prefix, key_at};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
// For each result, its prefix so far, and how many keys are under that.
@group(0) @binding(1) var<storage, read_write> found: array<vec4<u32>>;
// For each result, one for each thread.
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;

struct Params {
    groups: u32,
    kind: u32,
    words: u32,
    len: u32,
    count: u32,
    // How many of each key are known.
    bits: u32,
}

var<workgroup> own_counts: array<atomic<u32>, WORKGROUP>;

fn main(group: u32) {
    let tiles = (params.len + WORKGROUP * ITEMS - 1u) / (WORKGROUP * ITEMS);
    let result = group / tiles;
    let prefix = found[result].xy;
    atomicStore(&own_counts[thread], 0u);
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) {
        let at = (group % tiles * ITEMS + item) * WORKGROUP + thread;
        let key = key_at(result / params.count * params.len + min(at, params.len - 1u));
        if at < params.len && has_prefix(key, prefix, params.bits) {
            atomicAdd(&own_counts[digit_after(key, params.bits, 8u)], 1u);
        }
    }
    workgroupBarrier();
    let count = atomicLoad(&own_counts[thread]);
    if count != 0u {
        atomicAdd(&counts[result * WORKGROUP + thread], count);
    }
}
