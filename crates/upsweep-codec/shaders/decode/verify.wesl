// Each workgroup checks one packet's bounds, its CRC and its head, and reads its extension. Nothing is trusted, not
// even the frame's index. `cpu/unpack.rs` is its twin.

import upsweep::crc::crc_of;
import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{
    EMPTY, FINEST, INDEX_BITS, LOSSLESS, LOST, Band, has_extensions, head_words, is_inter, states_start, tiles_of,
};
import package::coding::modes::{EXACT_MARKER, MARKER, screen_step};
import package::decode::read_extension::{Extension, assume_defaults, read_extension};
import package::decode::sections::{
    ENTRIES, ENTRY, NEXT_NUMBER, SCREEN_STEP, SKIPPED, TOKENS_HALVES, TOKENS_START, UNKNOWN, of_packet,
};
@publish import upsweep::crc::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> coded: array<u32>;
@group(0) @binding(1) var<storage, read_write> crc_constants: array<u32>;
// In an intra stream each packet's step gets its frame's number above it, for `drop_stale.wesl`.
@group(0) @binding(2) var<storage, read_write> steps: array<u32>;
@group(0) @binding(3) var<storage, read_write> modes: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    coded_offset: u32,
    coded_words: u32,
    // The most words that a packet can have.
    most_words: u32,
    stream_crc: u32,
}

// Deeper samples can only be lossless.
const DEEPEST_LOSSY = 12u;

var<workgroup> bounds: vec2<u32>;

fn checked_word(start: u32, index: u32) -> u32 {
    return coded[params.coded_offset + start + index];
}

fn copy_word(index: u32, word: u32) {}

// Where a packet starts, and how many words it has. It has none if its entry of the index is impossible.
fn find_packet(entry: u32) -> vec2<u32> {
    if entry >= UNKNOWN || head_words() + entry >= params.coded_words {
        return vec2(0u);
    }
    let first = head_words() + select(params.band.packets, modes[ENTRIES], is_inter());
    let start = select(checked_word(head_words(), max(entry, 1u) - 1u), first, entry == 0u);
    let end = checked_word(head_words(), entry);
    let fits = start <= end && end <= params.coded_words && end - start >= 3u && end - start <= params.most_words;
    return select(vec2(0u), vec2(start, end - start), fits);
}

// Opens a packet whose CRC is right. It has `words` before that.
fn open_packet(packet: u32, start: u32, words: u32) {
    let numbers = checked_word(start, 0u);
    let marker = checked_word(start, 1u) & 0xffffu;
    let is_extended = has_extensions() && (marker == MARKER || marker == EXACT_MARKER);
    let passed = select(0u, 1u + (checked_word(start, 1u) >> 16u), is_extended);
    let is_current = is_extended && ((numbers >> INDEX_BITS) + 1u - modes[NEXT_NUMBER]) << INDEX_BITS == 0u;
    let has_place = numbers % (1u << INDEX_BITS) == params.band.first_packet + packet && (is_current || !is_inter());
    if has_place && passed + 2u <= words {
        var extension = Extension(true, false);
        if is_extended {
            extension = read_extension(packet, start + 2u, passed - 1u);
        }
        let step = checked_word(start + passed, 1u) & 0xffffu;
        let has_step = step == LOSSLESS || (step >= FINEST && params.band.depth <= DEEPEST_LOSSY);
        let halves = select(2u * (words - passed), 0u, is_extended && words == passed + 2u);
        if extension.is_sound && has_step && (halves == 0u || halves >= states_start(tiles_of(packet).y)) {
            steps[packet] = step | select((numbers >> INDEX_BITS) << INDEX_BITS, 0u, is_inter());
            steps[of_packet(TOKENS_START, packet)] = start + passed;
            steps[of_packet(TOKENS_HALVES, packet)] = halves;
            if extension.has_screen {
                steps[of_packet(SCREEN_STEP, packet)] = screen_step(step, marker == EXACT_MARKER);
            }
        }
    }
}

fn main(group: u32) {
    if thread == 0u {
        let entry = select(group, steps[of_packet(ENTRY, group)], is_inter());
        bounds = find_packet(entry);
        steps[group] = select(LOST, EMPTY, entry == SKIPPED);
        for (var section = TOKENS_START; section <= SCREEN_STEP; section++) {
            steps[of_packet(section, group)] = 0u;
        }
        if entry == SKIPPED {
            assume_defaults(group);
        }
    }
    let found = workgroupUniformLoad(&bounds);
    if found.y == 0u {
        return;
    }
    let crc = crc_of(found.x, found.y - 1u);
    if thread == 0u && (crc ^ params.stream_crc) == checked_word(found.x, found.y - 1u) {
        open_packet(group, found.x, found.y - 1u);
    }
}
