// The staging area of a block of numbers, which the three kernels that encode it share. `encoding.rs` gives its size.
//
// After the list of pieces and the space for runs, the area has these parts:
// - notes from one kernel to the next;
// - the head and the table of each section;
// - the model, with space for the longest dictionary;
// - space for the streams of the residuals, which before that holds a hash table, and then the indices;
// - space for the streams of the corrections, which before that holds the residuals;
// - the corrections.

import package::compress::job::Job;
import package::compress::staging::{FEW_WORDS, LIST_WORDS};
import package::numbers::mapping::DICTIONARY_LEN;
import package::numbers::number::{CELL_BYTES, set_width};

// The bits of a number.
const WIDTH: u32 = constants::WIDTH;

// Places from the start of the area. The notes are the mapping's inverse, and whether any correction is not 0.
const INVERSE = LIST_WORDS + FEW_WORDS;
const HAS_CORRECTIONS = INVERSE + 2u;
const TABLES = INVERSE + 4u;
const TABLE_WORDS = 88u;
const MODEL = TABLES + 2u * TABLE_WORDS;
const DICTIONARY_START = 768u;
// Each of eight streams has its states, and may have been rounded up by a row.
const STREAM_SLACK = 2048u;

// The start of this block's area in `coded`, and how many numbers and cells the block has.
var<private> area: u32;
var<private> number_count: u32;
var<private> cell_count: u32;
// The block's length in units of 256 bytes, rounded up, which is a whole row of any type.
var<private> spans: u32;

fn place_block(job: Job) {
    set_width(WIDTH);
    area = job.coded;
    number_count = job.len / (WIDTH / 8u);
    cell_count = (job.len + CELL_BYTES - 1u) / CELL_BYTES;
    spans = (job.len + 255u) / 256u;
}

// The words for a section's streams. A token takes at most 12 bits and a fraction.
fn section_space() -> u32 {
    return spans * select(128u, 96u, WIDTH >= 32u) + STREAM_SLACK;
}

// Part 0 and part 1 are the spaces for streams, and part 2 is the corrections.
fn part_start(part: u32) -> u32 {
    return area + DICTIONARY_START + min(256u * spans, 2u * DICTIONARY_LEN) + part * section_space();
}
