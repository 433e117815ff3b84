// Reads a packet's extension from the kernel's binding `coded`, in one thread. `extension.rs` is its twin.

import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{is_inter, tiles_of};
import package::coding::modes::{INTER_WORDS, INTRA, SCREEN, default_mode, is_predicted, mode_with, vector_of};
import package::decode::sections::{
    BACKGROUND, FRAME_COUNT, GLOBAL, SCREEN_LEN, SCREEN_START, UNCHAINED, mode_at, of_packet, of_tile,
};
import kernel::{coded, modes, steps};

// The words of `coded` that the string of bits has, and the next bit of those.
var<private> first_word: u32;
var<private> word_count: u32;
var<private> next_bit: u32;

// Zeros follow the string's end.
fn word_of_string(at: u32) -> u32 {
    return select(0u, coded[params.coded_offset + first_word + min(at, word_count)], at < word_count);
}

fn peek_bits() -> u32 {
    let low = word_of_string(next_bit / 32u) >> (next_bit % 32u);
    return low | ((word_of_string(next_bit / 32u + 1u) << 1u) << (31u - next_bit % 32u));
}

fn take_bits(count: u32) -> u32 {
    let bits = peek_bits();
    next_bit += count;
    return bits - ((bits >> count) << count);
}

// No code has more than 12 zeros, so the bit after those ends them whatever it is.
fn take_exp_golomb() -> u32 {
    let zeros = firstTrailingBit(peek_bits() | 0x1000u);
    next_bit += zeros + 1u;
    return (1u << zeros) - 1u + take_bits(zeros);
}

fn take_change() -> i32 {
    let code = take_exp_golomb();
    return select(-i32(code / 2u), i32(code + 1u) >> 1u, code % 2u == 1u);
}

// A vector is coded as its difference from that of the mode `last`.
fn take_mode(usual: u32, last: u32) -> u32 {
    var ones = 2u;
    if is_inter() {
        ones = firstTrailingBit(~peek_bits() | 4u);
        next_bit += min(ones + 1u, 2u);
    }
    var mode = usual;
    if ones == 1u {
        let across = take_change();
        mode = mode_with(vector_of(last) + vec2(across, take_change()));
    } else if ones == 2u {
        mode = select(INTRA, SCREEN, take_bits(1u) == 1u);
    }
    return mode;
}

fn global_motion() -> vec2<u32> {
    return vec2(modes[GLOBAL], modes[GLOBAL + 1u]);
}

// Gives the tiles of a skipped packet their modes.
fn assume_defaults(packet: u32) {
    let tiles = tiles_of(packet);
    let global = global_motion();
    let first = mode_at(modes[FRAME_COUNT], tiles.x);
    for (var lane = 0u; lane < tiles.y; lane++) {
        modes[first + lane] = default_mode(global, tiles.x + lane);
    }
}

struct Extension {
    is_sound: bool,
    has_screen: bool,
}

// It has `words` from word `start` of the coded frame on, after its marker.
fn read_extension(packet: u32, start: u32, words: u32) -> Extension {
    let fixed = select(0u, INTER_WORDS, is_inter());
    first_word = start + min(fixed, words);
    word_count = words - min(fixed, words);
    let tiles = tiles_of(packet);
    let global = global_motion();
    let first = mode_at(modes[FRAME_COUNT], tiles.x);
    var last = INTRA;
    var unchained = 0u;
    var screen = 0u;
    for (var lane = 0u; lane < tiles.y; lane++) {
        let usual = default_mode(global, tiles.x + lane);
        let mode = take_mode(usual, select(usual, last, is_predicted(last)));
        modes[first + lane] = mode;
        last = select(last, mode, is_predicted(mode));
        unchained |= u32(mode != INTRA) << lane;
        if mode == SCREEN {
            let sixteens = take_exp_golomb();
            modes[of_tile(SCREEN_LEN, tiles.x + lane)] = 16u * sixteens + take_bits(4u);
            screen |= 1u << lane;
        }
    }
    steps[of_packet(UNCHAINED, packet)] = unchained;
    for (var pair = 0u; pair < 2u; pair++) {
        let is_given = 2u * pair + vec2(0u, 1u) < vec2(select(0u, params.band.components, screen != 0u));
        let depths = select(vec2(0u), vec2(params.band.depth), is_given);
        let low = take_bits(depths.x);
        steps[of_packet(BACKGROUND + pair, packet)] = low | (take_bits(depths.y) << 16u);
    }
    var bytes = (next_bit + 7u) / 8u;
    for (var left = screen; left != 0u; left &= left - 1u) {
        let tile = tiles.x + firstTrailingBit(left);
        modes[of_tile(SCREEN_START, tile)] = 4u * first_word + bytes;
        bytes += modes[of_tile(SCREEN_LEN, tile)];
    }
    return Extension(bytes <= 4u * word_count, screen != 0u);
}
