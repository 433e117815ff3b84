// One workgroup checks one packet's bounds, CRC and head, and gives it its step with its frame's number
// above that, or LOST.

var<workgroup> bounds: vec2<u32>;

fn checked_word(start: u32, index: u32) -> u32 {
    return coded[params.coded_at + start + index];
}

fn take_word(index: u32, word: u32) {}

// Where a packet starts, and its words: none if it cannot be one.
fn find_packet(packet: u32) -> vec2<u32> {
    if packet >= params.coded_words {
        return vec2(0u);
    }
    let start = select(checked_word(0u, max(packet, 1u) - 1u), params.packets, packet == 0u);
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
    let has_step = step == LOSSLESS || (step >= FINEST && params.depth <= DEEPEST_LOSSY);
    let has_place = checked_word(found.x, 0u) % (1u << INDEX_BITS) == params.first_packet + group;
    if has_step && has_place && (crc ^ params.seal) == checked_word(found.x, found.y - 1u) {
        steps[group] = step | ((checked_word(found.x, 0u) >> INDEX_BITS) << INDEX_BITS);
    }
}
