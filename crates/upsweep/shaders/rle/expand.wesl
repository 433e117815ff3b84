// Run-length decoding, after `merge_path.wesl`.
//
// Each workgroup writes the elements between two splits. At most TILE runs end between them, so those ends fit
// workgroup memory, and each element finds its run by a binary search there. It gets that run's value, or for an
// expansion the run's number and its own rank in the run. moderngpu calls the latter a load-balancing search.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::elements::payload::Payload;

@group(0) @binding(0) var<storage, read_write> ends: array<u32>;
@group(0) @binding(1) var<storage, read_write> splits: array<u32>;
@group(0) @binding(2) var<storage, read_write> values: array<Payload>;
@group(0) @binding(3) var<storage, read_write> output: array<Payload>;

struct Params {
    groups: u32,
    values_offset: u32,
    output_offset: u32,
}

const WRITES_RANKS: bool = constants::WRITES_RANKS;

var<workgroup> tile_ends: array<u32, TILE>;

fn runs_ended_by(index: u32, runs: u32) -> u32 {
    var ended = 0u;
    var most = runs;
    while ended < most {
        let run = (ended + most) / 2u;
        if tile_ends[run] <= index {
            ended = run + 1u;
        } else {
            most = run;
        }
    }
    return ended;
}

@if(!WRITES_RANKS)
fn element_of(run: u32, index: u32) -> Payload {
    return values[params.values_offset + run];
}

@if(WRITES_RANKS)
fn element_of(run: u32, index: u32) -> Payload {
    return Payload(run, index - select(ends[max(run, 1u) - 1u], 0u, run == 0u));
}

fn main(tile: u32) {
    let first_run = splits[2u * tile];
    let runs = splits[2u * tile + 2u] - first_run;
    for (var run = thread; run < runs; run += WORKGROUP) {
        tile_ends[run] = ends[first_run + run];
    }
    workgroupBarrier();

    let end = splits[2u * tile + 3u];
    for (var index = splits[2u * tile + 1u] + thread; index < end; index += WORKGROUP) {
        output[params.output_offset + index] = element_of(first_run + runs_ended_by(index, runs), index);
    }
}
