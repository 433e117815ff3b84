// Tries every use that kernels have for subgroups: a block scan, a ballot, and an exchange across a warp's barrier.
// `self_test.rs` has the answers. A thread writes at its own number, so a device that numbers two threads alike leaves
// a gap.

import package::block::scan::block_scan;
import package::block::thread::{WORKGROUP, thread};
import package::block::warp::{prepare_ballots, warp_ballot, warp_barrier};
@publish import package::block::sum::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> answers: array<vec4<u32>>;

struct Params {
    groups: u32,
}

var<workgroup> offered: array<u32, WORKGROUP>;

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    let value = (index + 1u) * 2654435761u;
    prepare_ballots();
    let scanned = block_scan(value);
    let ballot = warp_ballot(value >> 31u == 1u);
    offered[thread] = value;
    warp_barrier(16u);
    answers[index] = vec4(scanned.exclusive, scanned.aggregate, ballot, offered[thread ^ 15u]);
}
