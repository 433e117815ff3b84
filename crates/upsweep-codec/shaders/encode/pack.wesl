// The last step of encoding. Each workgroup writes one packet at the offset that a scan of the lengths gave it, and
// that packet's entry of the frame's index. Its parts are joined as the CRC reads them.

import upsweep::crc::crc_of;
import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{Band, head_words, is_inter};
import package::encode::sections::{EXTENSION, MAY_SKIP};
import package::encode::staging::{HEAD_HALVES, STAGED_LENGTHS};
@publish import upsweep::crc::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> staged: array<u32>;
@group(0) @binding(1) var<storage, read_write> raw: array<u32>;
@group(0) @binding(2) var<storage, read_write> lengths: array<u32>;
// In an inter stream, `write_index.wesl` has added to these.
@group(0) @binding(3) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> crc_constants: array<u32>;
@group(0) @binding(5) var<storage, read_write> output: array<u32>;
// The words of the whole coded frame.
@group(0) @binding(6) var<storage, read_write> total: array<u32>;
@group(0) @binding(7) var<storage, read_write> extensions: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    output_offset: u32,
    total_offset: u32,
    staging_words: u32,
    raw_words: u32,
    extension_words: u32,
    // It is mixed into each packet's CRC, so that a packet of another stream fails the check.
    stream_crc: u32,
}

var<private> packet: u32;
var<private> start: u32;
// The words of its extension, and in an inter stream the one that counts the skipped packets around it.
var<private> extension_len: u32;
var<private> skipped: u32;
// But for the extension, the halves of the packet at which its head and its raw bits end, and at which its rANS words
// start.
var<private> head_end: u32;
var<private> raw_end: u32;
var<private> rans_start: u32;
// The halves of raw bits that its states carry.
var<private> carried: u32;

var<workgroup> packet_words: u32;

fn half_of_packet(half: u32) -> u32 {
    if half < head_end || half >= rans_start {
        let place = select(HEAD_HALVES + half - rans_start, half, half < head_end);
        return staged[packet * params.staging_words + STAGED_LENGTHS + place] & 0xffffu;
    }
    let at = half - head_end + carried;
    return select(0u, (raw[packet * params.raw_words + at / 2u] >> (at % 2u * 16u)) & 0xffffu, half < raw_end);
}

fn checked_word(kind: u32, index: u32) -> u32 {
    if index - 1u < extension_len {
        let word = extensions[packet * params.extension_words + EXTENSION + index - 1u];
        return select(word, skipped, is_inter() && index == 2u);
    }
    let at = index - min(index, extension_len);
    return half_of_packet(2u * at) | (half_of_packet(2u * at + 1u) << 16u);
}

fn copy_word(index: u32, word: u32) {
    output[params.output_offset + start + index] = word;
}

fn main(group: u32) {
    packet = group;
    let packets = params.band.packets;
    var entry = packet;
    start = packets + offsets[packet];
    if is_inter() {
        entry = select(0u, offsets[packets + packet], lengths[packet] > 0u);
        start = head_words() + offsets[3u * packets + 1u] + offsets[packet];
        let before = select(offsets[2u * packets + max(entry, 1u) - 1u] + 1u, 0u, entry == 0u);
        skipped = (packet - before) | ((offsets[2u * packets + entry + 1u] - packet - 1u) << 16u);
    }
    extension_len = extensions[packet * params.extension_words] % MAY_SKIP;
    let area = packet * params.staging_words;
    head_end = staged[area];
    carried = staged[area + 1u];
    raw_end = head_end + staged[area + 2u];
    rans_start = raw_end + (raw_end + staged[area + 3u]) % 2u;
    if thread == 0u {
        packet_words = lengths[packet];
        if packet + 1u == packets {
            total[params.total_offset] = start + lengths[packet];
        }
    }
    let words = workgroupUniformLoad(&packet_words);
    if words == 0u {
        return;
    }
    let crc = crc_of(0u, words - 1u);
    if thread == 0u {
        copy_word(words - 1u, crc ^ params.stream_crc);
        output[params.output_offset + head_words() + entry] = start + words;
    }
}
