// The first step of decompression in a plan. Each workgroup checks one file's header and trailer, and makes a job of
// each entry of its index. Nothing in the file is trusted, and every range is clamped to its slice.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::compress::faults::{BAD_HEADER, BAD_INDEX, FOREIGN, NEWER, OUTPUT_TOO_SMALL, TRUNCATED, report};
import package::compress::job::{
    BLOCK_LEN, FRAME_WORDS, HEADER_WORDS, MAGIC_HIGH, MAGIC_LOW, UNUSED, Job, block_count, store_job, trailer_words,
};
import package::crc::crc_of;
@publish import package::compress::faults::{checked_word, copy_word};
@publish import package::crc::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> coded: array<u32>;
@group(0) @binding(2) var<storage, read_write> crc_constants: array<u32>;
@group(0) @binding(3) var<storage, read_write> reports: array<atomic<u32>>;
// If there are many files: the start and the length of each in `coded`, and of its part of the output.
@group(0) @binding(4) var<storage, read_write> files: array<u32>;
@group(0) @binding(5) var<storage, read_write> ranges: array<u32>;
// How many jobs the first file has, which for a single file sizes the later dispatches.
@group(0) @binding(6) var<storage, read_write> job_count: array<u32>;

struct Params {
    // The words of `coded`.
    length: Length,
    groups: u32,
    coded_offset: u32,
    reports_offset: u32,
    files_offset: u32,
    ranges_offset: u32,
    jobs_per_file: u32,
    many: u32,
    // The most bytes of content in one file.
    capacity: u32,
    output_len: u32,
}

// The newest version of the format.
const VERSION = 2u;
// The methods for bytes. From version 2, a type of number may stand in their place.
const METHODS = 4u;
const FIRST_TYPE = 16u;
const TYPES = 12u;

struct File {
    // Where it lies in `coded`, in words.
    start: u32,
    words: u32,
    // Where its content goes in the output, and how many bytes fit there.
    content: u32,
    capacity: u32,
    // The content's length by its trailer, and what follows from that. They are 0 if such a trailer would not fit.
    len: u32,
    blocks: u32,
    trailer: u32,
}

var<workgroup> located: File;

fn locate(index: u32) -> File {
    var file = File(0u, input_length(), 0u, params.capacity, 0u, 0u, 0u);
    if params.many != 0u {
        file.start = min(files[params.files_offset + 2u * index], file.words);
        file.words = min(files[params.files_offset + 2u * index + 1u], file.words - file.start);
        file.content = min(ranges[params.ranges_offset + 2u * index], params.output_len);
        file.capacity = min(ranges[params.ranges_offset + 2u * index + 1u], file.capacity);
    }
    file.capacity = min(file.capacity, params.output_len - file.content);
    if file.words >= HEADER_WORDS + trailer_words(0u) {
        let low = checked_word(file.start, file.words - 3u);
        let high = checked_word(file.start, file.words - 2u);
        let blocks = min(high, 0x4000u) * (0x80000000u / BLOCK_LEN * 2u) + block_count(low);
        if HEADER_WORDS + trailer_words(blocks) <= file.words {
            file.len = select(low, 0xffffffffu, high != 0u);
            file.blocks = blocks;
            file.trailer = file.words - trailer_words(blocks);
        }
    }
    return file;
}

// Whether the last of these words is the CRC of the others.
fn is_checked(start: u32, words: u32) -> bool {
    return crc_of(start, words - 1u) == checked_word(start, words - 1u);
}

// Returns the fault of the file as a whole, or 0. Every thread must call it, since the CRC has barriers.
fn fault_of(file: File) -> u32 {
    if file.words < HEADER_WORDS {
        return select(FOREIGN, TRUNCATED, file.words > 0u && checked_word(file.start, 0u) == MAGIC_LOW);
    }
    let has_header = is_checked(file.start, HEADER_WORDS);
    var has_trailer = false;
    if file.trailer != 0u {
        let start = file.start + file.trailer;
        has_trailer = is_checked(start, trailer_words(file.blocks))
            && (checked_word(start, 0u) | checked_word(start, 1u)) == 0u;
    }
    let settings = checked_word(file.start, 2u);
    let method = (settings >> 16u) & 0xffu;
    let has_method = method < METHODS || ((settings & 0xffffu) > 1u && method - FIRST_TYPE < TYPES);
    if checked_word(file.start, 0u) != MAGIC_LOW || checked_word(file.start, 1u) != MAGIC_HIGH {
        return FOREIGN;
    } else if (settings & 0xffffu) > VERSION {
        return NEWER;
    } else if !has_header || (settings & 0xffffu) == 0u || !has_method || settings >> 24u > 1u {
        return BAD_HEADER;
    } else if !has_trailer || block_start(file, 0u) != HEADER_WORDS {
        return BAD_INDEX;
    }
    return select(0u, OUTPUT_TOO_SMALL, file.len > file.capacity);
}

// The word at which a block starts, or for the block after the last the trailer. It is 0 if the entry is impossible.
fn block_start(file: File, block: u32) -> u32 {
    if block == file.blocks {
        return file.trailer;
    }
    let entry = file.start + file.trailer + 2u + 2u * block;
    let bytes = checked_word(entry, 0u);
    return select(0u, bytes / 4u, checked_word(entry, 1u) == 0u && bytes % 4u == 0u && bytes / 4u < file.trailer);
}

fn main(group: u32) {
    if thread == 0u {
        located = locate(group);
    }
    let file = workgroupUniformLoad(&located);
    let fault = fault_of(file);
    if thread == 0u {
        atomicStore(&reports[params.reports_offset + 2u * group], file.len);
        atomicStore(&reports[params.reports_offset + 2u * group + 1u], 0u);
        if fault == NEWER {
            report(group, fault, checked_word(file.start, 2u) & 0xffffu);
        } else if fault != 0u {
            report(group, fault, file.blocks);
        }
    }
    if thread == 0u && group == 0u {
        job_count[0] = file.blocks;
    }
    storageBarrier();

    for (var block = thread; block < params.jobs_per_file; block += WORKGROUP) {
        var job = Job(0u, 0u, 0u, 0u, block, group, 0u, UNUSED);
        if fault == 0u && block < file.blocks {
            let start = block_start(file, block);
            let words = block_start(file, block + 1u) - start;
            if start != 0u && words > FRAME_WORDS && words <= FRAME_WORDS + BLOCK_LEN / 4u {
                let len = min(file.len - block * BLOCK_LEN, BLOCK_LEN);
                let checksums = checked_word(file.start, 2u) >> 24u;
                job = Job(
                    file.content + block * BLOCK_LEN, len, file.start + start, words, block, group, checksums, UNUSED,
                );
            } else {
                report(group, BAD_INDEX, block);
            }
        }
        store_job(group * params.jobs_per_file + block, job);
    }
}
