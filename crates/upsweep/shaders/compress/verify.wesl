// Each workgroup checks one block's head and CRC. Only if both are right does its job get a coding, so a decoder never
// touches the output for a block that is known to be damaged.

import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;
import package::compress::faults::{BAD_BLOCK_HEADER, BAD_CHECKSUM, NO_DECODER, report};
import package::compress::job::{ANS, FRAME_WORDS, NUMBERS, STORED, load_job, store_job};
import package::crc::crc_of;
import package::numbers::keys::width_of_type;
@publish import package::compress::faults::{checked_word, copy_word};
@publish import package::crc::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> coded: array<u32>;
@group(0) @binding(2) var<storage, read_write> crc_constants: array<u32>;
@group(0) @binding(3) var<storage, read_write> reports: array<atomic<u32>>;

struct Params {
    groups: u32,
    coded_offset: u32,
    reports_offset: u32,
    // 1 if the plan has the decoder of narrow numbers, and of wide ones.
    has_narrow: u32,
    has_wide: u32,
}

fn has_decoder(model: u32) -> bool {
    return select(params.has_narrow, params.has_wide, width_of_type(model % 256u) == 64u) != 0u;
}

fn main(group: u32) {
    var job = load_job(group);
    if job.len == 0u {
        return;
    }
    var crc = 0u;
    if job.checksums != 0u {
        crc = crc_of(job.coded, job.words - 1u);
    }
    if thread != 0u {
        return;
    }
    let head = checked_word(job.coded, 0u);
    let payload_words = head & 0xffffffu;
    let stored_words = (job.len + 3u) / 4u;
    job.coding = head >> 24u;
    let fits = select(
        job.coding - ANS <= NUMBERS - ANS && payload_words < stored_words,
        payload_words == stored_words,
        job.coding == STORED,
    );
    if !fits || payload_words + FRAME_WORDS != job.words || checked_word(job.coded, 1u) != job.len {
        report(job.file, BAD_BLOCK_HEADER, job.number);
    } else if (crc ^ job.number) != checked_word(job.coded, job.words - 1u) {
        report(job.file, BAD_CHECKSUM, job.number);
    } else if job.coding == NUMBERS && !has_decoder(checked_word(job.coded, 2u)) {
        report(job.file, NO_DECODER, job.number);
    } else {
        store_job(group, job);
    }
}
