// A block's room in `coded`, where its payload waits to be packed. The first STREAMS words say where
// in the payload each rANS stream starts. Then comes the table, or else the runs, and then each stream.

fn piece_start(job: Job, piece: u32) -> u32 {
    return job.coded + STREAMS + select(TABLE_WORDS + (piece - 1u) * STREAM_WORDS, 0u, piece == 0u);
}

// One thread calls it. A payload that is no shorter than the content gives way to it.
fn finish_job(index: u32, job: Job, coding: u32, payload_words: u32) {
    let stored_words = (job.len + 3u) / 4u;
    var done = job;
    done.coding = select(STORED, coding, payload_words < stored_words);
    done.words = min(payload_words, stored_words) + FRAME_WORDS;
    store_job(index, done);
    sizes[index] = done.words;
}
