// One workgroup writes one job at the offset that the scan gave it: its words, and then their CRC.

var<private> job: Job;
// The job of its file's header, if it is a trailer.
var<private> header_job: u32;
var<private> start: u32;

// Where each piece of the payload ends.
var<workgroup> piece_ends: array<u32, STREAMS + 1u>;
// The piece that this thread has reached, where it ends, and what takes a payload's word to `coded`.
var<private> piece: u32;
var<private> piece_end: u32;
var<private> to_coded: u32;

fn find_pieces() {
    if thread <= STREAMS {
        let has_next = job.coding == ANS && thread * STREAM_LEN < job.len;
        piece_ends[thread] = 0xffffffffu;
        if has_next {
            piece_ends[thread] = coded[job.coded + thread];
        }
    }
    workgroupBarrier();
    piece_end = piece_ends[0];
    to_coded = piece_start(job, 0u);
}

fn coded_word(at: u32) -> u32 {
    while at >= piece_end {
        piece++;
        to_coded = piece_start(job, piece) - piece_end;
        piece_end = piece_ends[piece];
    }
    return coded[to_coded + at];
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

fn checked_word(kind: u32, index: u32) -> u32 {
    if kind == HEADER {
        return select(vec3(MAGIC_LOW, MAGIC_HIGH, params.header_word)[min(index, 2u)], trailer_word(index), job.coding == TRAILER);
    }
    if index < 2u {
        return select((job.words - FRAME_WORDS) | (job.coding << 24u), job.len, index == 1u);
    }
    if kind == STORED {
        return word_at(4u * (index - 2u));
    }
    return coded_word(index - 2u);
}

fn take_word(index: u32, word: u32) {
    output[start + index] = word;
}

fn main(group: u32) {
    let own = load_job(group);
    if own.coding == UNUSED {
        return;
    }
    job = own;
    header_job = own.file * params.jobs_per_file;
    start = params.output_at + offsets[group];
    origin = params.input_at + own.content;
    available = own.len;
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
    take_word(own.words - 1u, (crc * own.checksums) ^ own.number);
    if own.coding == TRAILER {
        let file_words = offsets[group] + own.words - offsets[header_job];
        if params.many != 0u {
            files[params.files_at + 2u * own.file] = offsets[header_job];
        }
        files[params.files_at + 2u * own.file + params.many] = file_words;
    }
}
