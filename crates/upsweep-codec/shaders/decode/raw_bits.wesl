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

// The raw bits that have been loaded but not taken, and the half of the string that follows them.
var<private> ready: u32;
var<private> ready_count: u32;
var<private> next_half: u32;

// A half of the packet. An index past either end gives some other half of it, so damage cannot lead outside.
fn half_at(half: u32) -> u32 {
    return (coded[packet_start + min(half, packet_halves) / 2u] >> (half % 2u * 16u)) & 0xffffu;
}

fn take_raw(count: u32) -> u32 {
    if ready_count < count {
        if next_half < carried_count {
            ready |= strings[string + CARRIED + next_half] << ready_count;
        } else {
            ready |= half_at(raw_start + next_half - carried_count) << ready_count;
        }
        ready_count += 16u;
        next_half++;
    }
    let bits = ready & ((1u << count) - 1u);
    ready >>= count;
    ready_count -= count;
    return bits;
}

fn seek_raw(bit: u32) {
    ready = 0u;
    ready_count = 0u;
    next_half = bit / 16u;
    take_raw(bit % 16u);
}

// The values of the four tokens in the low nibbles.
fn take_values(nibbles: u32) -> vec4<i32> {
    let tokens = vec4<i32>((vec4(nibbles) >> vec4(0u, 4u, 8u, 12u)) & vec4(15u));
    let counts = vec4<u32>(bits_of(tokens));
    let bits = vec4(take_raw(counts.x), take_raw(counts.y), take_raw(counts.z), take_raw(counts.w));
    let magnitudes = bases_of(tokens) + vec4<i32>(bits / 2u);
    return select(magnitudes, -magnitudes, bits % 2u == vec4(1u));
}
