// One workgroup checks one file's header and trailer, and makes a job of each entry of its index.
// Nothing in the file is trusted.

struct File {
    // In `coded`, in words.
    start: u32,
    words: u32,
    // In `output`, in bytes.
    content: u32,
    room: u32,
    // What its trailer says, or no blocks if that cannot be so.
    len: u32,
    blocks: u32,
    trailer: u32,
}

var<workgroup> located: File;

fn locate(index: u32) -> File {
    var file = File(0u, given_length(), 0u, params.capacity, 0u, 0u, 0u);
    if params.many != 0u {
        file.start = min(files[params.files_at + 2u * index], file.words);
        file.words = min(files[params.files_at + 2u * index + 1u], file.words - file.start);
        file.content = min(ranges[params.ranges_at + 2u * index], params.output_len);
        file.room = min(ranges[params.ranges_at + 2u * index + 1u], file.room);
    }
    file.room = min(file.room, params.output_len - file.content);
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

fn is_checked(start: u32, words: u32) -> bool {
    return crc_of(start, words - 1u) == checked_word(start, words - 1u);
}

// The fault of the file as a whole, or 0. All threads call it.
fn fault_of(file: File) -> u32 {
    if file.words < HEADER_WORDS {
        return select(FOREIGN, TRUNCATED, file.words > 0u && checked_word(file.start, 0u) == MAGIC_LOW);
    }
    let has_header = is_checked(file.start, HEADER_WORDS);
    var has_trailer = false;
    if file.trailer != 0u {
        let start = file.start + file.trailer;
        has_trailer = is_checked(start, trailer_words(file.blocks)) && (checked_word(start, 0u) | checked_word(start, 1u)) == 0u;
    }
    let settings = checked_word(file.start, 2u);
    if checked_word(file.start, 0u) != MAGIC_LOW || checked_word(file.start, 1u) != MAGIC_HIGH {
        return FOREIGN;
    } else if (settings & 0xffffu) > VERSION {
        return NEWER;
    } else if !has_header || (settings & 0xffffu) == 0u || ((settings >> 16u) & 0xffu) >= METHODS || settings >> 24u > 1u {
        return BAD_HEADER;
    } else if !has_trailer || offset_of(file, 0u) != HEADER_WORDS {
        return BAD_INDEX;
    }
    return select(0u, NO_ROOM, file.len > file.room);
}

// The word at which a block starts, or the trailer after the last; 0 if it cannot be one.
fn offset_of(file: File, block: u32) -> u32 {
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
        atomicStore(&reports[params.reports_at + 2u * group], file.len);
        atomicStore(&reports[params.reports_at + 2u * group + 1u], 0u);
        if fault == NEWER {
            report(group, fault, checked_word(file.start, 2u) & 0xffffu);
        } else if fault != 0u {
            report(group, fault, file.blocks);
        }
    }
    storageBarrier();

    for (var block = thread; block < params.jobs_per_file; block += WORKGROUP) {
        var job = Job(0u, 0u, 0u, 0u, block, group, 0u, UNUSED);
        if fault == 0u && block < file.blocks {
            let start = offset_of(file, block);
            let words = offset_of(file, block + 1u) - start;
            if start != 0u && words > FRAME_WORDS && words <= FRAME_WORDS + BLOCK_LEN / 4u {
                let len = min(file.len - block * BLOCK_LEN, BLOCK_LEN);
                let checksums = checked_word(file.start, 2u) >> 24u;
                job = Job(file.content + block * BLOCK_LEN, len, file.start + start, words, block, group, checksums, UNUSED);
            } else {
                report(group, BAD_INDEX, block);
            }
        }
        store_job(group * params.jobs_per_file + block, job);
    }
}
