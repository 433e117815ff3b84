// Writes a packet's extension to its area of the kernel's binding `extensions`. `extension.rs` is its twin.
//
// Each tile's code is made twice: once to learn its length, and after a scan of those, to store it.

import upsweep::rans::step::LANES;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::is_inter;
import package::coding::modes::{EXACT_MARKER, INTER_WORDS, MARKER, SCREEN, is_predicted, mode_with, vector_of};
import package::coding::packet_warp::{lane, packet, tile_count, warp_sums};
import package::encode::sections::EXTENSION;
import package::screen::range_encoder::staged_byte;
import package::screen::repeats::area_of;
import package::screen::write_screen::{screen_len, usual_background};
import kernel::extensions;

var<workgroup> lane_modes: array<u32, LANES>;

var<private> next_bit: u32;
var<private> stores: bool;

fn extension_start() -> u32 {
    return packet * params.extension_words + EXTENSION;
}

fn put_bits(bits: u32, count: u32) {
    if stores && bits != 0u {
        let at = extension_start() + next_bit / 32u;
        atomicOr(&extensions[at], bits << (next_bit % 32u));
        if next_bit % 32u + count > 32u {
            atomicOr(&extensions[at + 1u], bits >> (32u - next_bit % 32u));
        }
    }
    next_bit += count;
}

fn put_exp_golomb(value: u32) {
    let zeros = firstLeadingBit(value + 1u);
    put_bits((2u * (value + 1u - (1u << zeros)) + 1u) << zeros, 2u * zeros + 1u);
}

// A vector is coded as its difference from that of the mode `last`.
fn put_tile(mode: u32, usual: u32, last: u32) {
    if mode == usual {
        put_bits(0u, 1u);
    } else if is_predicted(mode) {
        put_bits(1u, 2u);
        let change = vector_of(mode_with(vector_of(mode) - vector_of(last)));
        let codes = 2u * vec2<u32>(abs(change)) - vec2<u32>(change > vec2(0));
        put_exp_golomb(codes.x);
        put_exp_golomb(codes.y);
    } else {
        put_bits(select(u32(mode == SCREEN), 3u + 4u * u32(mode == SCREEN), is_inter()), select(1u, 3u, is_inter()));
    }
    if mode == SCREEN {
        put_exp_golomb(screen_len(lane) / 16u);
        put_bits(screen_len(lane) % 16u, 4u);
    }
}

// Returns the extension's words, with its marker. All threads of a lane give the same `mode`, and its `usual` one.
// Every thread must call it.
fn write_extension(mode: u32, usual: u32, global: vec2<u32>, has_screen: bool, is_exact: bool) -> u32 {
    if thread < LANES {
        lane_modes[lane] = mode;
    }
    workgroupBarrier();
    var last = usual;
    for (var other = 0u; other < lane; other++) {
        last = select(last, lane_modes[other], is_predicted(lane_modes[other]));
    }
    put_tile(mode, usual, last);
    let len = select(0u, screen_len(lane), mode == SCREEN);
    let bits = 32u * select(1u, 1u + INTER_WORDS, is_inter()) + warp_sums(select(0u, next_bit, lane < tile_count));
    let background_bits = select(0u, params.band.components * params.band.depth, has_screen);
    let bytes = (bits.y + background_bits + 7u) / 8u + warp_sums(len);
    let words = (bytes.y + 3u) / 4u;

    let marker = select(MARKER, EXACT_MARKER, is_exact) | ((words - 1u) << 16u);
    let first_words = select(vec4(marker, vec3(0u)), vec4(marker, 0u, global), is_inter());
    for (var at = thread; at < words; at += WORKGROUP) {
        atomicStore(&extensions[extension_start() + at], select(0u, first_words[at % 4u], at < 4u));
    }
    storageBarrier();

    stores = true;
    next_bit = bits.x;
    if thread < tile_count {
        put_tile(mode, usual, last);
    }
    if has_screen && thread < params.band.components {
        next_bit = bits.y + thread * params.band.depth;
        put_bits(u32(usual_background[thread]), params.band.depth);
    }
    for (var at = thread / LANES; at < len; at += WORKGROUP / LANES) {
        next_bit = 8u * (bytes.x + at);
        put_bits(staged_byte(area_of(lane), at), 8u);
    }
    return words;
}
