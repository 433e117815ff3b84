// Cuts run-length decoding into tiles of equal work, however uneven the runs are.
//
// Decoding is a path with a step for each element that is written, and a step for each run that is finished. Each
// thread finds how many of both lie before one tile of TILE steps, by a binary search of the runs' ends. Odeh, Green,
// Mwassi, Shmueli and Birk, "Merge Path" (2012).

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};

// The inclusive scan of the runs' lengths.
@group(0) @binding(0) var<storage, read_write> ends: array<u32>;
// For each tile, and for the end: the runs that are finished before it, and the elements that are written.
@group(0) @binding(1) var<storage, read_write> splits: array<u32>;

struct Params {
    // The number of runs.
    length: Length,
    groups: u32,
    tiles: u32,
    output_len: u32,
}

fn main(group: u32) {
    let tile = group * WORKGROUP + thread;
    if tile > params.tiles {
        return;
    }
    let runs = input_length();
    var total = 0u;
    if runs > 0u {
        total = min(ends[runs - 1u], params.output_len);
    }
    let steps = min(tile * TILE, runs + total);

    var finished = 0u;
    var most = runs;
    while finished < most {
        let run = (finished + most) / 2u;
        if min(ends[run], total) + run < steps {
            finished = run + 1u;
        } else {
            most = run;
        }
    }
    splits[2u * tile] = finished;
    splits[2u * tile + 1u] = steps - finished;
}
