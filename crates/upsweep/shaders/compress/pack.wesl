// The last step of compression. Each workgroup writes one job at the offset that a scan of the sizes gave it.
//
// The words come from the block's staged pieces, or from the input if it is stored, or are made up here for a header or
// a trailer. They are copied as the CRC reads them, so a checksum costs no second pass.

import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::input_bytes::{load_bytes, open_input_bytes};
import package::compress::job::{
    ANS, FRAME_WORDS, HEADER, MAGIC_HIGH, MAGIC_LOW, STORED, TRAILER, UNUSED, Job, block_count, load_job,
};
import package::compress::staging::PIECES;
import package::crc::crc_of;
@publish import package::crc::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> coded: array<u32>;
@group(0) @binding(3) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> crc_constants: array<u32>;
@group(0) @binding(5) var<storage, read_write> output: array<u32>;
// The length of the one file, or the start and the length of each of many.
@group(0) @binding(6) var<storage, read_write> files: array<u32>;

struct Params {
    groups: u32,
    input_offset: u32,
    output_offset: u32,
    files_offset: u32,
    // The header's third word, which has the version and the options.
    header_word: u32,
    jobs_per_file: u32,
    // 1 if there are many files, and otherwise 0.
    many: u32,
}

// Whether FXC may have to compile this.
const FOR_FXC: bool = constants::FOR_FXC;

var<private> job: Job;
// The job of this file's header. A trailer's index counts from that job's offset.
var<private> header_job: u32;
var<private> start: u32;

// The staged list: where each piece ends in the payload, and what to add to a word of the payload to find it in `coded`.
var<workgroup> pieces: array<vec2<u32>, PIECES>;
// How many pieces this thread has reached, and the last of them.
var<private> reached: u32;
var<private> piece: vec2<u32>;

fn find_pieces() {
    if thread < PIECES {
        pieces[thread] = vec2(coded[job.coded + 2u * thread], coded[job.coded + 2u * thread + 1u]);
    }
    workgroupBarrier();
}

// A thread asks for rising words, so it only ever moves on to a later piece. The last piece ends with the payload.
fn coded_word(at: u32) -> u32 {
    while at >= piece.x {
        piece = pieces[reached];
        reached++;
    }
    return coded[piece.y + at];
}

fn trailer_word(index: u32) -> u32 {
    if index % 2u == 1u || index == 0u {
        return 0u;
    }
    if index / 2u > block_count(job.content) {
        return job.content;
    }
    return 4u * (offsets[header_job + index / 2u] - offsets[header_job]);
}

// `kind` is HEADER for a header or a trailer, STORED for a stored block, and ANS for any coded one.
fn checked_word(kind: u32, index: u32) -> u32 {
    if kind == HEADER {
        return select(
            vec3(MAGIC_LOW, MAGIC_HIGH, params.header_word)[min(index, 2u)], trailer_word(index), job.coding == TRAILER,
        );
    }
    if index < 2u {
        return select((job.words - FRAME_WORDS) | (job.coding << 24u), job.len, index == 1u);
    }
    if kind == STORED {
        return load_bytes(4u * (index - 2u));
    }
    return coded_word(index - 2u);
}

fn copy_word(index: u32, word: u32) {
    output[start + index] = word;
}

fn main(group: u32) {
    let own = load_job(group);
    if own.coding == UNUSED {
        return;
    }
    job = own;
    header_job = own.file * params.jobs_per_file;
    start = params.output_offset + offsets[group];
    open_input_bytes(own.content, own.len);
    find_pieces();

    // A copy of the loop for each kind is faster, but takes FXC three times as long.
    var crc: u32;
    if FOR_FXC {
        crc = crc_of(select(select(ANS, STORED, own.coding == STORED), HEADER, own.len == 0u), own.words - 1u);
    } else if own.len == 0u {
        crc = crc_of(HEADER, own.words - 1u);
    } else if own.coding == STORED {
        crc = crc_of(STORED, own.words - 1u);
    } else {
        crc = crc_of(ANS, own.words - 1u);
    }
    if thread != 0u {
        return;
    }
    copy_word(own.words - 1u, (crc * own.checksums) ^ own.number);
    if own.coding == TRAILER {
        let file_words = offsets[group] + own.words - offsets[header_job];
        if params.many != 0u {
            files[params.files_offset + 2u * own.file] = offsets[header_job];
        }
        files[params.files_offset + 2u * own.file + params.many] = file_words;
    }
}
