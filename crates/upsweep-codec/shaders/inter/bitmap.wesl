// The bitmap of an inter stream's index, which has a bit for each packet that is sent. `index.rs` is its twin.
//
// The kernel has one workgroup, and supplies `checked_word(0, index)`, which gives a word of the coded frame.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import package::coding::geometry::{BITMAP_START, bitmap_words};
import kernel::checked_word;

// A stream has at most 65,536 packets.
var<workgroup> ranks: array<u32, 2049u>;

fn bitmap_word(at: u32) -> u32 {
    return checked_word(0u, BITMAP_START + at);
}

// Returns how many bits are set. A 4K frame has only 32 words, so one thread adds them up. Every thread must call it.
fn rank_bitmap() -> u32 {
    for (var at = thread; at < bitmap_words(); at += WORKGROUP) {
        ranks[at + 1u] = countOneBits(bitmap_word(at));
    }
    workgroupBarrier();
    if thread == 0u {
        ranks[0] = 0u;
        for (var at = 0u; at < bitmap_words(); at++) {
            ranks[at + 1u] += ranks[at];
        }
    }
    workgroupBarrier();
    return ranks[bitmap_words()];
}

fn is_sent(packet: u32) -> bool {
    return ((bitmap_word(packet / 32u) >> (packet % 32u)) & 1u) != 0u;
}

fn entry_of(packet: u32) -> u32 {
    return ranks[packet / 32u] + countOneBits((bitmap_word(packet / 32u) << 1u) << (31u - packet % 32u));
}
