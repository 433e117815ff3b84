// The last step of encoding. Each workgroup writes one packet at the offset that a scan of the lengths gave it, and
// that packet's entry of the frame's index. The head, the raw bits and the rANS words are joined as the CRC reads them.

import upsweep::crc::crc_of;
import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::Band;
import package::encode::staging::{HEAD_HALVES, STAGED_LENGTHS};
@publish import upsweep::crc::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> staged: array<u32>;
@group(0) @binding(1) var<storage, read_write> raw: array<u32>;
@group(0) @binding(2) var<storage, read_write> lengths: array<u32>;
@group(0) @binding(3) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> crc_constants: array<u32>;
@group(0) @binding(5) var<storage, read_write> output: array<u32>;
// The words of the whole coded frame.
@group(0) @binding(6) var<storage, read_write> total: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    output_offset: u32,
    total_offset: u32,
    staging_words: u32,
    raw_words: u32,
    // It is mixed into each packet's CRC, so that a packet of another stream fails the check.
    stream_crc: u32,
}

var<private> packet: u32;
var<private> start: u32;
// The halves of the packet at which its head and its raw bits end, and at which its rANS words start.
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
    return half_of_packet(2u * index) | (half_of_packet(2u * index + 1u) << 16u);
}

fn copy_word(index: u32, word: u32) {
    output[params.output_offset + start + index] = word;
}

fn main(group: u32) {
    packet = group;
    start = params.band.packets + offsets[packet];
    let area = packet * params.staging_words;
    head_end = staged[area];
    carried = staged[area + 1u];
    raw_end = head_end + staged[area + 2u];
    rans_start = raw_end + (raw_end + staged[area + 3u]) % 2u;
    if thread == 0u {
        packet_words = lengths[packet];
    }
    let words = workgroupUniformLoad(&packet_words);
    let crc = crc_of(0u, words - 1u);
    if thread == 0u {
        copy_word(words - 1u, crc ^ params.stream_crc);
        output[params.output_offset + packet] = start + words;
        if packet + 1u == params.band.packets {
            total[params.total_offset] = start + words;
        }
    }
}
