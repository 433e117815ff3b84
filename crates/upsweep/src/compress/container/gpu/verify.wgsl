// One workgroup checks one block's head and CRC. Only then does its job get a coding, for a decoder to
// act on.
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
    let fits = select(job.coding - ANS <= RUNS_32 - ANS && payload_words < stored_words, payload_words == stored_words, job.coding == STORED);
    if !fits || payload_words + FRAME_WORDS != job.words || checked_word(job.coded, 1u) != job.len {
        report(job.file, BAD_BLOCK_HEADER, job.number);
    } else if (crc ^ job.number) != checked_word(job.coded, job.words - 1u) {
        report(job.file, BAD_CHECKSUM, job.number);
    } else {
        store_job(group, job);
    }
}
