// One workgroup writes the start of an inter frame's index, and tells `pack.wesl` where each packet that is sent
// belongs among those. `index.rs` is its twin.

import upsweep::crc::crc_of;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{BITMAP_START, INDEX_BITS, Band, bitmap_words, head_words};
import package::encode::sections::{GLOBAL_MOTION, in_tiles};
import package::inter::bitmap::{entry_of, is_sent, rank_bitmap};
@publish import upsweep::crc::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> lengths: array<u32>;
@group(0) @binding(1) var<storage, read_write> tiles: array<u32>;
@group(0) @binding(2) var<storage, read_write> crc_constants: array<u32>;
// After the offsets of all packets come the entry of each, the packet of each entry and of one more, and how many
// entries there are.
@group(0) @binding(3) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> output: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    output_offset: u32,
    frame_number: u32,
    stream_crc: u32,
}

fn checked_word(kind: u32, index: u32) -> u32 {
    return output[params.output_offset + index];
}

fn copy_word(index: u32, word: u32) {}

fn write_bitmap() {
    for (var at = thread; at < bitmap_words(); at += WORKGROUP) {
        var bits = 0u;
        for (var bit = 0u; bit < min(32u, params.band.packets - 32u * at); bit++) {
            bits |= min(lengths[32u * at + bit], 1u) << bit;
        }
        output[params.output_offset + BITMAP_START + at] = bits;
    }
}

fn main(group: u32) {
    write_bitmap();
    if thread < BITMAP_START {
        let global = tiles[in_tiles(GLOBAL_MOTION, max(thread, 1u) - 1u)];
        let number = (params.frame_number << INDEX_BITS) >> INDEX_BITS;
        output[params.output_offset + thread] = select(global, number, thread == 0u);
    }
    storageBarrier();
    let crc = crc_of(0u, head_words() - 1u);
    let entries = rank_bitmap();
    let packets = params.band.packets;
    for (var packet = thread; packet < packets; packet += WORKGROUP) {
        if is_sent(packet) {
            offsets[packets + packet] = entry_of(packet);
            offsets[2u * packets + entry_of(packet)] = packet;
        }
    }
    if thread == 0u {
        output[params.output_offset + head_words() - 1u] = crc ^ params.stream_crc;
        offsets[2u * packets + entries] = packets;
        offsets[3u * packets + 1u] = entries;
    }
}
