// The first step of decoding an inter stream. One workgroup checks the frame's index, finds each packet's entry of it,
// and moves the decoder on by a frame. `index.rs` and `cpu/inter/reference.rs` are its twins.

import upsweep::crc::crc_of;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{INDEX_BITS, Band, head_words};
import package::decode::sections::{
    ENTRIES, ENTRY, FOLLOWS, FRAME_COUNT, GLOBAL, NEXT_NUMBER, SKIPPED, UNKNOWN, of_packet,
};
import package::inter::bitmap::{entry_of, is_sent, rank_bitmap};
@publish import upsweep::crc::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> coded: array<u32>;
@group(0) @binding(1) var<storage, read_write> crc_constants: array<u32>;
@group(0) @binding(2) var<storage, read_write> steps: array<u32>;
@group(0) @binding(3) var<storage, read_write> modes: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    coded_offset: u32,
    coded_words: u32,
    stream_crc: u32,
}

const NUMBERS = 1u << (32u - INDEX_BITS);

fn checked_word(kind: u32, index: u32) -> u32 {
    return coded[params.coded_offset + index];
}

fn copy_word(index: u32, word: u32) {}

fn main(group: u32) {
    var is_sound = false;
    var entries = 0u;
    if head_words() <= params.coded_words {
        is_sound = (crc_of(0u, head_words() - 1u) ^ params.stream_crc) == checked_word(0u, head_words() - 1u);
        entries = rank_bitmap();
    }
    for (var packet = thread; packet < params.band.packets; packet += WORKGROUP) {
        var entry = UNKNOWN;
        if is_sound {
            entry = select(SKIPPED, entry_of(packet), is_sent(packet));
        }
        steps[of_packet(ENTRY, packet)] = entry;
    }
    if thread == 0u {
        var head = vec3(0u);
        if is_sound {
            head = vec3(checked_word(0u, 0u) % NUMBERS, checked_word(0u, 1u), checked_word(0u, 2u));
        }
        modes[FRAME_COUNT] += 1u;
        modes[FOLLOWS] = u32(head.x == modes[NEXT_NUMBER]);
        modes[NEXT_NUMBER] = (head.x + 1u) % NUMBERS;
        modes[ENTRIES] = entries;
        modes[GLOBAL] = head.y;
        modes[GLOBAL + 1u] = head.z;
    }
}
