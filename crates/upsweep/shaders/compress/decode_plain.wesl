// Each workgroup decodes one block that is stored as it is, or coded as runs. Other blocks are left to their own
// kernels, which need other workgroup memory.

import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::output_bytes::store_bytes;
import package::compress::faults::{BAD_PAYLOAD, note_damage, open_payload, payload, payload_words, report_damage};
import package::compress::job::{FRAME_WORDS, RUNS_32, RUNS_8, STORED, Job, load_job};
import package::rle::block_decode::{TOO_LONG, decode_runs};
import package::rle::packed_output::{element_bytes, open_output};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};
@publish import package::rle::packed_output::store_decoded;

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> coded: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> reports: array<atomic<u32>>;

struct Params {
    groups: u32,
    coded_offset: u32,
    output_offset: u32,
    reports_offset: u32,
}

// Lengths are stored less 1. A narrow element's is in the bits above it.
fn load_run(run: u32) -> vec2<u32> {
    if element_bytes == 4u {
        return vec2(coded[payload + 2u * run], min(coded[payload + 2u * run + 1u], TOO_LONG) + 1u);
    }
    return vec2(coded[payload + run], (coded[payload + run] >> (8u * element_bytes)) + 1u);
}

// All of a thread's loads come before its stores, so that they are in flight together.
fn copy_stored(job: Job) {
    for (var first = 4u * thread; first < job.len; first += 4u * TILE) {
        var words: array<u32, ITEMS>;
        for (var item = 0u; item < ITEMS; item++) { // unroll
            words[item] = coded[payload + min(first + 4u * item * WORKGROUP, job.len - 1u) / 4u];
        }
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let at = first + 4u * item * WORKGROUP;
            if at < job.len {
                store_bytes(params.output_offset + job.content + at, words[item], min(job.len - at, 4u));
            }
        }
    }
}

fn main(group: u32) {
    let job = load_job(group);
    open_payload(job);
    if job.coding == STORED {
        copy_stored(job);
    } else if job.coding >= RUNS_8 && job.coding <= RUNS_32 {
        let run_bytes = 1u << (job.coding - RUNS_8);
        let run_words = 1u + run_bytes / 4u;
        open_output(run_bytes, job.content, job.len);
        // Barriers depend on this, and no compiler takes a private variable such as `payload_words` for uniform.
        let runs = (job.words - FRAME_WORDS) / run_words;
        let exact = decode_runs(runs, (job.len + run_bytes - 1u) / run_bytes);
        note_damage(!exact || payload_words % run_words != 0u);
        report_damage(job, BAD_PAYLOAD);
    }
}
