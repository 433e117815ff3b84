// One workgroup writes one packet at the offset that the scan gave it, with its CRC and its entry of the index.

var<private> packet: u32;
var<private> start: u32;
// In halves of the packet: where its head and its raw bits end, and where its rANS words start.
var<private> head_end: u32;
var<private> raw_end: u32;
var<private> rans_start: u32;
// The halves of raw bits that its states carry.
var<private> carried: u32;

var<workgroup> packet_words: u32;

fn half_of_packet(half: u32) -> u32 {
    if half < head_end || half >= rans_start {
        return rooms[packet * params.room + ROOM_HEAD + select(HEAD_HALVES + half - rans_start, half, half < head_end)] & 0xffffu;
    }
    let at = half - head_end + carried;
    return select(0u, (raw[packet * params.raw_words + at / 2u] >> (at % 2u * 16u)) & 0xffffu, half < raw_end);
}

fn checked_word(kind: u32, index: u32) -> u32 {
    return half_of_packet(2u * index) | (half_of_packet(2u * index + 1u) << 16u);
}

fn take_word(index: u32, word: u32) {
    output[params.output_at + start + index] = word;
}

fn main(group: u32) {
    packet = group;
    start = params.packets + offsets[packet];
    let room = packet * params.room;
    head_end = rooms[room];
    carried = rooms[room + 1u];
    raw_end = head_end + rooms[room + 2u];
    rans_start = raw_end + (raw_end + rooms[room + 3u]) % 2u;
    if thread == 0u {
        packet_words = lengths[packet];
    }
    let words = workgroupUniformLoad(&packet_words);
    let crc = crc_of(0u, words - 1u);
    if thread == 0u {
        take_word(words - 1u, crc ^ params.seal);
        output[params.output_at + packet] = start + words;
        if packet + 1u == params.packets {
            total[params.total_at] = start + words;
        }
    }
}
