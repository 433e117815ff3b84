// What the decoding kernels share: reading the coded words, and reporting a fault in them. A file's report is its
// length and then its first fault, as `report.rs` reads them.

import upsweep_gpu::util::dispatch::params;
import package::compress::job::{FRAME_WORDS, Job};
import kernel::{coded, reports};

const FOREIGN = 1u;
const TRUNCATED = 2u;
const BAD_HEADER = 3u;
const BAD_INDEX = 4u;
const BAD_BLOCK_HEADER = 5u;
const BAD_CHECKSUM = 6u;
const BAD_PAYLOAD = 7u;
const NEWER = 8u;
const OUTPUT_TOO_SMALL = 9u;
const NO_DECODER = 10u;

// A thread that meets damage cannot leave, since the others need it at their barriers. It notes the damage here and
// goes on, with every index clamped.
var<private> is_damaged: bool;

fn note_damage(wrong: bool) {
    is_damaged = is_damaged || wrong;
}

// `detail` is a block's number or a version. It is stored inverted, so that the atomic maximum keeps the lowest.
fn report(file: u32, fault: u32, detail: u32) {
    atomicStore(&reports[params.reports_offset + 2u * file], 0u);
    atomicMax(&reports[params.reports_offset + 2u * file + 1u], (~detail << 4u) | fault);
}

fn report_damage(job: Job, fault: u32) {
    if is_damaged {
        report(job.file, fault, job.number);
    }
}

// The word of `coded` at which this block's payload starts, and its length.
var<private> payload: u32;
var<private> payload_words: u32;

fn open_payload(job: Job) {
    payload = params.coded_offset + job.coded + 2u;
    payload_words = job.words - FRAME_WORDS;
}

fn payload_word(at: u32) -> u32 {
    return coded[payload + min(at, payload_words - 1u)];
}

// These two let `crc_of` check words that are already in `coded`. Its `kind` is where they start.
fn checked_word(start: u32, index: u32) -> u32 {
    return coded[params.coded_offset + start + index];
}

fn copy_word(index: u32, word: u32) {}
