// Each thread turns one row of a block from tokens into values, by reading their raw bits.
//
// `read.wesl` left three words in the row: a nibble for each token, the bit at which the row's raw bits start among its
// tile's, and what is to be added to its first value. So no row has to wait for another.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{Band, packet_at, plane_of, tile_of, tiles_of};
import package::coding::tokens::{Row, pack_row};
import package::decode::raw_bits::{
    STRING_WORDS, TILE_STARTS, carried_count, packet_halves, packet_start, raw_start, seek_raw, string, take_values,
};

@group(0) @binding(0) var<storage, read_write> coded: array<u32>;
@group(0) @binding(1) var<storage, read_write> strings: array<u32>;
@group(0) @binding(2) var<storage, read_write> blocks: array<vec4<u32>>;

struct Params {
    band: Band,
    groups: u32,
}

fn main(group: u32) {
    let row = group * WORKGROUP + thread;
    let plane = plane_of(8u * row);
    let tile = tile_of(plane, 8u * row);
    if plane >= params.band.components || tile >= params.band.tiles {
        return;
    }
    let given = blocks[row];
    var values = Row();
    if given.x != 0u {
        let packet = packet_at(tile % params.band.across, tile / params.band.across);
        string = packet * STRING_WORDS;
        packet_start = strings[string];
        packet_halves = strings[string + 1u];
        raw_start = strings[string + 2u];
        carried_count = strings[string + 3u];
        seek_raw(strings[string + TILE_STARTS + tile - tiles_of(packet).x] + given.y);
        values.left = take_values(given.x);
        values.right = take_values(given.x >> 16u);
    }
    values.left.x += i32(given.z);
    blocks[row] = pack_row(values);
}
