// Loads the columns of the tiles that are tried as screen tiles, and finds for each an earlier one that may be the
// same. `cpu/screen/write.rs` is its twin.
//
// A column's key is the hash of it and the next, since a copy pays only if it goes on. Each key's slot keeps its first
// column, which an atomic minimum finds in any order.

import upsweep::rans::step::LANES;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::components::component_four;
import package::coding::geometry::{area_log, tiles_of};
import package::coding::hash::{mix_word, mix_words};
import package::coding::packet_warp::packet;
import package::screen::groups::{bands_in, column_at, plane_in, planes_in, width_log, within_tile};
import kernel::{columns, staged};

const HASH_BITS = 11u;

var<workgroup> hashes: array<u32, 32u * LANES + 1u>;
var<workgroup> first_columns: array<atomic<u32>, 1u << HASH_BITS>;

// Each tile has an area of `staged`, which the entropy coder has yet to use. Its bytes come first, and then these
// distances.
fn area_of(lane: u32) -> u32 {
    return packet * params.staging_words + lane * params.band.tile_blocks * 48u;
}

fn distance_at(group: u32, band: u32, x: u32) -> u32 {
    let lane = x >> width_log(group);
    let before = select(0u, bands_in(0u) << width_log(0u), group == 1u) + (band << width_log(group));
    return area_of(lane) + params.band.tile_blocks * 40u + before + within_tile(group, x);
}

fn is_among(tiles: u32, group: u32, x: u32) -> bool {
    return ((tiles >> (x >> width_log(group))) & 1u) != 0u;
}

// Returns the column's hash.
fn load_column(group: u32, band: u32, x: u32, lossless: bool) -> u32 {
    let first_tile = tiles_of(packet).x;
    let lane = x >> width_log(group);
    let top = ((first_tile + lane) << area_log(group)) + ((8u * band - lane) << width_log(group)) + x;
    var hash = 0u;
    for (var at = 0u; at < planes_in(group); at++) {
        var eight: array<u32, 8u>;
        for (var y = 0u; y < 8u; y++) { // unroll
            eight[y] = u32(component_four(plane_in(group, at), top + (y << width_log(group)), lossless)[x % 4u]);
        }
        let odd = vec4(eight[1], eight[3], eight[5], eight[7]);
        let column = vec4(eight[0], eight[2], eight[4], eight[6]) | (odd << vec4(16u));
        columns[column_at(group, at, first_tile, band, x)] = column;
        hash = mix_words(hash, column);
    }
    return hash;
}

fn slot_of(x: u32) -> u32 {
    return mix_word(hashes[x], hashes[x + 1u]) >> (32u - HASH_BITS);
}

// Every thread must call it. It is a workgroup barrier.
fn find_repeats(group: u32, band: u32, tried: u32, lossless: bool) {
    let len = LANES << width_log(group);
    for (var x = thread; x <= len; x += WORKGROUP) {
        var hash = 0u;
        if x < len && is_among(tried, group, x) {
            hash = load_column(group, band, x, lossless);
        }
        hashes[x] = hash;
    }
    for (var slot = thread; slot < 1u << HASH_BITS; slot += WORKGROUP) {
        atomicStore(&first_columns[slot], len);
    }
    workgroupBarrier();
    for (var x = thread; x < len; x += WORKGROUP) {
        if is_among(tried, group, x) {
            atomicMin(&first_columns[slot_of(x)], x);
        }
    }
    workgroupBarrier();
    for (var x = thread; x < len; x += WORKGROUP) {
        if is_among(tried, group, x) {
            staged[distance_at(group, band, x)] = x - atomicLoad(&first_columns[slot_of(x)]);
        }
    }
    workgroupBarrier();
}
