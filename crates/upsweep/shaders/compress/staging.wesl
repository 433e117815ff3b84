// Where a coded block waits in `coded` until it is packed.
//
// A block's size is not known until it has been coded, and neither are those of its streams. So each of these pieces is
// staged at a fixed place with space for its worst case. The first STREAMS words of a block's area say where in the
// payload each rANS stream starts. Piece 0 follows, which is the table or else the runs, and then a piece for each
// stream.

import package::compress::job::{FRAME_WORDS, STORED, Job, store_job};
import kernel::sizes;

const STREAMS = 8u;
// The most words of a table, and of a stream.
const TABLE_WORDS = 140u;
const STREAM_WORDS = 6688u;

fn piece_start(job: Job, piece: u32) -> u32 {
    return job.coded + STREAMS + select(TABLE_WORDS + (piece - 1u) * STREAM_WORDS, 0u, piece == 0u);
}

// Records how a block was coded, and its size for the scan. A block whose payload is no shorter than its content is
// stored instead. One thread calls it.
fn finish_job(index: u32, job: Job, coding: u32, payload_words: u32) {
    let stored_words = (job.len + 3u) / 4u;
    var done = job;
    done.coding = select(STORED, coding, payload_words < stored_words);
    done.words = min(payload_words, stored_words) + FRAME_WORDS;
    store_job(index, done);
    sizes[index] = done.words;
}
