// Decodes a list of runs within one workgroup, as CUB's `BlockRunLengthDecode` does. Nothing in the list is trusted.
//
// It takes TILE runs at a time and scans their lengths. Each thread then finds the run of four neighbouring values by a
// binary search. The kernel supplies the sum of `u32` as its operator, `load_run(run)`, which gives a value and a
// length, and `store_decoded(index, values, wanted)`.

import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import kernel::{load_run, store_decoded};

// The workgroup must have the shape that makes TILE 2 to this power.
const SEARCH_STEPS = 10u;

// A length that is more than any list may cover, and small enough that TILE of them add up within a word.
const TOO_LONG = (1u << 20u) + 1u;

var<workgroup> run_values: array<u32, TILE>;
var<workgroup> run_ends: array<u32, TILE>;

// Brings runs into workgroup memory, and returns where the last of them ends.
fn load_runs(first: u32, runs: u32, start: u32) -> u32 {
    var ends: array<u32, ITEMS>;
    var values: array<u32, ITEMS>;
    var own = 0u;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let run = load_run(first + min(thread * ITEMS + item, runs - 1u));
        own += select(0u, min(run.y, TOO_LONG), thread * ITEMS + item < runs);
        values[item] = run.x;
        ends[item] = own;
    }
    let scanned = block_scan(own);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        run_values[thread * ITEMS + item] = values[item];
        run_ends[thread * ITEMS + item] = start + scanned.exclusive + ends[item];
    }
    workgroupBarrier();
    return start + scanned.aggregate;
}

fn decode_between(start: u32, end: u32) {
    for (var index = start - start % 4u + 4u * thread; index < end; index += 4u * WORKGROUP) {
        var run = 0u;
        for (var step = 0u; step < SEARCH_STEPS; step++) { // unroll
            run += select(0u, (TILE / 2u) >> step, run_ends[run + ((TILE / 2u) >> step) - 1u] <= index);
        }
        var values = vec4(run_values[run]);
        if run_ends[run] < index + 4u {
            for (var word = 0u; word < 4u; word++) { // unroll
                run = min(run + u32(run_ends[run] <= index + word), TILE - 1u);
                values[word] = run_values[run];
            }
        }
        let indices = index + vec4(0u, 1u, 2u, 3u);
        store_decoded(index, values, (indices >= vec4(start)) & (indices < vec4(end)));
    }
}

// Writes up to `len` values, and returns whether the runs had exactly that many. Every thread must call it.
fn decode_runs(runs: u32, len: u32) -> bool {
    var done = 0u;
    for (var taken = 0u; taken < runs; taken += TILE) {
        let end = min(load_runs(taken, min(runs - taken, TILE), done), len + 1u);
        decode_between(done, min(end, len));
        done = end;
    }
    return done == len;
}
