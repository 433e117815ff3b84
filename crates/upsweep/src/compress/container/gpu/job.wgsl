// A job is one workgroup's work: a block, or the header or trailer of a file. `job.rs` is its twin.

struct Job {
    // Where the content starts in its slice, and its length, in bytes. Only a block has a length.
    content: u32,
    len: u32,
    // Where the coded form starts in `coded`, and its words with head and check.
    coded: u32,
    words: u32,
    number: u32,
    // The file that it belongs to.
    file: u32,
    checksums: u32,
    coding: u32,
}

const JOB_WORDS = 8u;
// A block's head and check.
const FRAME_WORDS = 3u;

var<workgroup> loaded_job: Job;

fn load_job(index: u32) -> Job {
    if thread == 0u {
        let at = index * JOB_WORDS;
        loaded_job = Job(jobs[at], jobs[at + 1u], jobs[at + 2u], jobs[at + 3u], jobs[at + 4u], jobs[at + 5u], jobs[at + 6u], jobs[at + 7u]);
    }
    return workgroupUniformLoad(&loaded_job);
}

fn store_job(index: u32, job: Job) {
    var words = array<u32, JOB_WORDS>(job.content, job.len, job.coded, job.words, job.number, job.file, job.checksums, job.coding);
    for (var word = 0u; word < JOB_WORDS; word++) {
        jobs[index * JOB_WORDS + word] = words[word];
    }
}

fn block_count(len: u32) -> u32 {
    return len / BLOCK_LEN + u32(len % BLOCK_LEN != 0u);
}

// Zeros, the index, the length and the checksum.
fn trailer_words(blocks: u32) -> u32 {
    return 2u + 2u * blocks + 2u + 1u;
}
