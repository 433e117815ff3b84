// Each workgroup codes one block as runs of 8, 16 or 32-bit elements.
//
// It goes through the block a tile at a time with `rle/tails.wesl`, and carries the scan from one tile to the next, so
// it needs no look-back. The runs are staged in `coded`, for `pack.wesl`.

import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::input_bytes::{ITEM_BYTES, input_bytes, open_input_bytes};
import upsweep_gpu::util::single_pass::last_tile;
import package::compress::job::{RUNS_8, load_job};
import package::compress::staging::{finish_job, piece_start};
import package::rle::tails::{find_tails, scan_tails, store_runs};
@publish import upsweep_gpu::util::input_bytes::{can_load_vectors, load_item, load_vector};
@publish import package::rle::tails::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> sizes: array<u32>;
@group(0) @binding(3) var<storage, read_write> coded: array<u32>;

struct Params {
    groups: u32,
    input_offset: u32,
}

// A narrow element shares a word with its length.
const RUN_WORDS = 1u + ITEM_BYTES / 4u;

var<private> first_run: u32;

fn store_run(slot: u32, value: u32, length: u32) {
    // Runs that take more space than the content are dropped, since the block will be stored instead.
    if slot * RUN_WORDS >= input_bytes / 4u {
        return;
    }
    if ITEM_BYTES == 4u {
        coded[first_run + 2u * slot] = value;
        coded[first_run + 2u * slot + 1u] = length - 1u;
    } else {
        coded[first_run + slot] = value | ((length - 1u) << (8u * ITEM_BYTES % 32u));
    }
}

fn main(group: u32) {
    let job = load_job(group);
    if job.len == 0u {
        return;
    }
    open_input_bytes(job.content, job.len);
    first_run = piece_start(job, 0u);
    let len = (job.len + ITEM_BYTES - 1u) / ITEM_BYTES;
    var before = identity();
    for (var tile = 0u; tile <= last_tile(len); tile++) {
        let scanned = scan_tails(tile, find_tails(tile, len));
        workgroupBarrier();
        store_runs(tile, before);
        before = combine(before, scanned.aggregate);
    }
    if thread == 0u {
        finish_job(group, job, RUNS_8 + ITEM_BYTES / 2u, before.x * RUN_WORDS);
    }
}
