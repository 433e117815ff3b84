// The first step of decoding. Each workgroup checks one packet's bounds, its CRC and its head. Nothing is trusted, not
// even the frame's index.

import upsweep::crc::crc_of;
import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{FINEST, INDEX_BITS, LOSSLESS, LOST, Band, states_start, tiles_of};
@publish import upsweep::crc::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> coded: array<u32>;
@group(0) @binding(1) var<storage, read_write> crc_constants: array<u32>;
// Each packet gets its step with its frame's number above that, or LOST.
@group(0) @binding(2) var<storage, read_write> steps: array<u32>;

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
fn find_packet(packet: u32) -> vec2<u32> {
    if packet >= params.coded_words {
        return vec2(0u);
    }
    let start = select(checked_word(0u, max(packet, 1u) - 1u), params.band.packets, packet == 0u);
    let end = checked_word(0u, packet);
    let fewest = (states_start(tiles_of(packet).y) + 1u) / 2u + 1u;
    let fits = start <= end && end <= params.coded_words && end - start >= fewest && end - start <= params.most_words;
    return select(vec2(0u), vec2(start, end - start), fits);
}

fn main(group: u32) {
    if thread == 0u {
        bounds = find_packet(group);
        steps[group] = LOST;
    }
    let found = workgroupUniformLoad(&bounds);
    if found.y == 0u {
        return;
    }
    let crc = crc_of(found.x, found.y - 1u);
    if thread != 0u {
        return;
    }
    let step = checked_word(found.x, 1u) & 0xffffu;
    let has_step = step == LOSSLESS || (step >= FINEST && params.band.depth <= DEEPEST_LOSSY);
    let has_place = checked_word(found.x, 0u) % (1u << INDEX_BITS) == params.band.first_packet + group;
    if has_step && has_place && (crc ^ params.stream_crc) == checked_word(found.x, found.y - 1u) {
        steps[group] = step | ((checked_word(found.x, 0u) >> INDEX_BITS) << INDEX_BITS);
    }
}
