// The first step of compression in a plan: each thread makes one job.
//
// Every file has as many jobs as the capacity needs, since the host does not know the lengths. They are its header, its
// blocks and its trailer, and the rest are UNUSED. A trailer keeps the file's length in `content`.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::compress::job::{
    BLOCK_LEN, HEADER, HEADER_WORDS, TRAILER, UNUSED, Job, block_count, store_job, trailer_words,
};

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
// The words of each job, which for a block are set once it is coded.
@group(0) @binding(1) var<storage, read_write> sizes: array<u32>;
// If there are many files, the start and the length of each in the input.
@group(0) @binding(2) var<storage, read_write> ranges: array<u32>;

struct Params {
    // The length of the one file, or the most that each of many may have.
    length: Length,
    groups: u32,
    ranges_offset: u32,
    job_count: u32,
    jobs_per_file: u32,
    many: u32,
    input_len: u32,
    // The size of each block's staging area.
    staging_words: u32,
    checksums: u32,
}

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    if index >= params.job_count {
        return;
    }
    let file = index / params.jobs_per_file;
    let place = index % params.jobs_per_file;
    var start = 0u;
    var len = input_length();
    if params.many != 0u {
        start = min(ranges[params.ranges_offset + 2u * file], params.input_len);
        len = min(min(ranges[params.ranges_offset + 2u * file + 1u], params.input_len - start), len);
    }

    var job = Job(0u, 0u, 0u, 0u, 0u, file, 1u, UNUSED);
    if place == 0u {
        job.coding = HEADER;
        job.words = HEADER_WORDS;
    } else if place == block_count(len) + 1u {
        job.coding = TRAILER;
        job.words = trailer_words(block_count(len));
        job.content = len;
    } else if place - 1u < block_count(len) {
        job.number = place - 1u;
        job.content = start + job.number * BLOCK_LEN;
        job.len = min(len - job.number * BLOCK_LEN, BLOCK_LEN);
        job.coded = (file * (params.jobs_per_file - 2u) + job.number) * params.staging_words;
        job.checksums = params.checksums;
    }
    store_job(index, job);
    sizes[index] = job.words;
}
