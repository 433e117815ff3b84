// Reads a packet's string of raw bits: first those that its rANS states carried, and then the stored ones.
//
// `read.wesl` describes each packet's string in STRING_WORDS of the binding `strings`. The first four say where the
// packet starts in `coded`, how many halves it has without its CRC, where its stored bits start, and how many halves
// were carried. Those halves follow, and then the bit at which each tile's raw bits start.

import upsweep::rans::step::LANES;
import package::coding::tokens::{bases_of, bits_of};
import kernel::{coded, strings};

const STRING_WORDS = 68u;

const CARRIED = 4u;
const TILE_STARTS = CARRIED + LANES;

var<private> packet_start: u32;
var<private> packet_halves: u32;
var<private> raw_start: u32;
var<private> carried_count: u32;
var<private> string: u32;

// A half of the packet. An index past either end gives some other half of it, so damage cannot lead outside.
fn half_at(half: u32) -> u32 {
    return (coded[packet_start + min(half, packet_halves) / 2u] >> (half % 2u * 16u)) & 0xffffu;
}

fn half_of_string(half: u32) -> u32 {
    if half < carried_count {
        return strings[string + CARRIED + half];
    }
    return half_at(raw_start + half - carried_count);
}

// The 32 bits of the string from this one on.
fn bits_at(bit: u32) -> u32 {
    let low = half_of_string(bit / 16u) | (half_of_string(bit / 16u + 1u) << 16u);
    return (low >> (bit % 16u)) | ((half_of_string(bit / 16u + 2u) << 16u) << (16u - bit % 16u));
}

struct Four {
    values: vec4<i32>,
    // The bit that follows theirs.
    end: u32,
}

// The values of the four tokens in the low nibbles, whose raw bits start at `bit`. One look mostly has all of those.
fn values_at(bit: u32, nibbles: u32) -> Four {
    let tokens = vec4<i32>((vec4(nibbles) >> vec4(0u, 4u, 8u, 12u)) & vec4(15u));
    let counts = vec4<u32>(bits_of(tokens));
    let middle = counts.x + counts.y;
    let total = middle + counts.z + counts.w;
    let first = bits_at(bit);
    var second = first >> (middle % 32u);
    if total >= 32u {
        second = bits_at(bit + middle);
    }
    let fields = vec4(first, first >> counts.x, second, second >> counts.z);
    let bits = fields - ((fields >> counts) << counts);
    let magnitudes = bases_of(tokens) + vec4<i32>(bits / 2u);
    return Four(select(magnitudes, -magnitudes, bits % 2u == vec4(1u)), bit + total);
}
