// Where a coded block waits in `coded` until it is packed.
//
// A block's size is not known until it has been coded, and neither are those of its streams. So each of these pieces is
// staged at a fixed place with space for its worst case. A block's area starts with a list of its pieces, in the order
// of the payload.

import package::compress::job::{FRAME_WORDS, STORED, Job, store_job};
import kernel::{coded, sizes};

// The most pieces. A block of numbers has its model, and for each of two sections a table and eight streams.
const PIECES = 19u;
const LIST_WORDS = 64u;
// A block of numbers with a shorter payload is tried as runs too, which are staged in this many words after the list.
const FEW_WORDS = 512u;

var<private> listed_pieces: u32;
var<private> payload_words: u32;

// Adds the words of `coded` from `start` on to the payload. One thread lists all the pieces, and then finishes the job.
fn list_piece(job: Job, start: u32, words: u32) {
    coded[job.coded + 2u * listed_pieces] = payload_words + words;
    coded[job.coded + 2u * listed_pieces + 1u] = start - payload_words;
    listed_pieces++;
    payload_words += words;
}

// Records how a block was coded, and its size for the scan. A block whose payload is no shorter than its content is
// stored instead.
fn finish_job(index: u32, job: Job, coding: u32) {
    let stored_words = (job.len + 3u) / 4u;
    var done = job;
    done.coding = select(STORED, coding, payload_words < stored_words);
    done.words = min(payload_words, stored_words) + FRAME_WORDS;
    store_job(index, done);
    sizes[index] = done.words;
}
