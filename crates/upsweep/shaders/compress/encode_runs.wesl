// Each workgroup codes one block as runs of 8, 16 or 32-bit elements.
//
// It goes through the block a tile at a time with `rle/tails.wesl`, and carries the scan from one tile to the next, so
// it needs no look-back. The runs are staged in `coded`, for `pack.wesl`.
//
// It also tries a block that has been coded as numbers into very few words, and replaces that if the runs are shorter.

import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::input_bytes::{ITEM_BYTES, open_input_bytes};
import upsweep_gpu::util::single_pass::last_tile;
import package::compress::job::{FRAME_WORDS, NUMBERS, RUNS_8, UNUSED, load_job};
import package::compress::staging::{FEW_WORDS, LIST_WORDS, finish_job, list_piece};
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
// Runs that take this many words or more are of no use.
var<private> limit: u32;

fn store_run(slot: u32, value: u32, length: u32) {
    if (slot + 1u) * RUN_WORDS >= limit {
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
    let is_retry = job.coding == NUMBERS && job.words - FRAME_WORDS < FEW_WORDS;
    if job.len == 0u || (job.coding != UNUSED && !is_retry) {
        return;
    }
    open_input_bytes(job.content, job.len);
    first_run = job.coded + LIST_WORDS;
    limit = select((job.len + 3u) / 4u, job.words - FRAME_WORDS, is_retry);
    let len = (job.len + ITEM_BYTES - 1u) / ITEM_BYTES;
    var before = identity();
    for (var tile = 0u; tile <= last_tile(len); tile++) {
        let scanned = scan_tails(tile, find_tails(tile, len));
        workgroupBarrier();
        store_runs(tile, before);
        before = combine(before, scanned.aggregate);
    }
    if thread == 0u && (!is_retry || before.x * RUN_WORDS < limit) {
        list_piece(job, first_run, before.x * RUN_WORDS);
        finish_job(group, job, RUNS_8 + ITEM_BYTES / 2u);
    }
}
