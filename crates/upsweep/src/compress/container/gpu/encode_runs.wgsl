// One workgroup codes one block as runs, a tile at a time.

const RUN_WORDS = 1u + WIDTH / 4u;

var<private> first_run: u32;

fn put_run(slot: u32, value: u32, length: u32) {
    // Past this, the block will be stored instead.
    if slot * RUN_WORDS >= available / 4u {
        return;
    }
    if WIDTH == 4u {
        coded[first_run + 2u * slot] = value;
        coded[first_run + 2u * slot + 1u] = length - 1u;
    } else {
        coded[first_run + slot] = value | ((length - 1u) << (8u * WIDTH % 32u));
    }
}

fn main(group: u32) {
    let job = load_job(group);
    if job.len == 0u {
        return;
    }
    origin = params.input_at + job.content;
    available = job.len;
    first_run = piece_start(job, 0u);
    let len = (job.len + WIDTH - 1u) / WIDTH;
    var before = identity();
    for (var tile = 0u; tile <= last_tile(len); tile++) {
        let scanned = scan_tails(tile, find_tails(tile, len));
        workgroupBarrier();
        store_runs(tile, before);
        before = combine(before, scanned.total);
    }
    if thread == 0u {
        finish_job(group, job, RUNS_8 + WIDTH / 2u, before.x * RUN_WORDS);
    }
}
