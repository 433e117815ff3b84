// The list of work that the compressor's kernels go through, and the constants of its format.
//
// A job is one workgroup's work: a block of one file, or that file's header or trailer. For slices the host makes the
// list. For plans a kernel does, so that lengths and indices never have to leave the GPU.

import upsweep_gpu::block::thread::thread;
import kernel::jobs;

// The most bytes of content in a block.
const BLOCK_LEN = 131072u;
const HEADER_WORDS = 4u;
const MAGIC_LOW = 1515214217u;
const MAGIC_HIGH = 169478669u;

// A job's `coding`. Runs of 16-bit elements lie between those of 8 and of 32. The last two are jobs that are not
// blocks.
const UNUSED = 0u;
const STORED = 1u;
const ANS = 2u;
const RUNS_8 = 3u;
const RUNS_32 = 5u;
const NUMBERS = 6u;
const HEADER = 7u;
const TRAILER = 8u;

struct Job {
    // Where the content starts in its slice, and its length, in bytes. Only a block has a length.
    @align(16) content: u32,
    len: u32,
    // The word of `coded` at which the coded block starts, and how many words it has with its head and its checksum.
    coded: u32,
    words: u32,
    // Which block of its file it is.
    number: u32,
    // The file that it belongs to.
    file: u32,
    // 1 if the file has checksums, and otherwise 0.
    checksums: u32,
    coding: u32,
}

const JOB_WORDS = 8u;
// The words around a block's payload: two of head, and one of checksum.
const FRAME_WORDS = 3u;

var<workgroup> loaded_job: Job;

// Every thread must call it. The result counts as uniform, so a kernel may return early on it.
fn load_job(index: u32) -> Job {
    if thread == 0u {
        let at = index * JOB_WORDS;
        loaded_job = Job(
            jobs[at],
            jobs[at + 1u],
            jobs[at + 2u],
            jobs[at + 3u],
            jobs[at + 4u],
            jobs[at + 5u],
            jobs[at + 6u],
            jobs[at + 7u],
        );
    }
    return workgroupUniformLoad(&loaded_job);
}

fn store_job(index: u32, job: Job) {
    var words = array<u32, JOB_WORDS>(
        job.content, job.len, job.coded, job.words, job.number, job.file, job.checksums, job.coding,
    );
    for (var word = 0u; word < JOB_WORDS; word++) {
        jobs[index * JOB_WORDS + word] = words[word];
    }
}

fn block_count(len: u32) -> u32 {
    return len / BLOCK_LEN + u32(len % BLOCK_LEN != 0u);
}

// A trailer has two zeros, two words of index for each block, the content's length in two words, and a checksum.
fn trailer_words(blocks: u32) -> u32 {
    return 2u + 2u * blocks + 2u + 1u;
}
