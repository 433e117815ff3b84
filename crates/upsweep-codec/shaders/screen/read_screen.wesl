// Decodes a packet's screen tiles over what the transforms left in their places. `cpu/screen/read.rs` is its twin.
//
// First a thread for each tile decodes its columns, into its part of `blocks`. Of a copy it keeps only where that is
// from, since another thread may not have got there yet. Then the whole workgroup follows the copies to their sources,
// and turns the columns into rows of working samples.

import upsweep::rans::step::LANES;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::colour::{centred, decorrelated, is_decorrelated};
import package::coding::geometry::{LOSSLESS, LOST, Band, pack_four, tile_start, tiles_of};
import package::coding::modes::SCREEN;
import package::decode::sections::{
    BACKGROUND, FRAME_COUNT, SCREEN_LEN, SCREEN_START, SCREEN_STEP, mode_at, of_packet, of_tile,
};
import package::screen::groups::{
    bands_in, column_at, four_of, group_count, plane_in, planes_in, width_log, within_tile,
};
import package::screen::model::{
    CODED, COPY, code_column, copy_distance, levels_of, ramp_of, samples_of, start_band, start_group,
};
import package::screen::probabilities::load_probabilities;
import package::screen::range_decoder::start_reading;
@publish import package::screen::range_decoder::{code_bit, wanted_levels};

@group(0) @binding(0) var<storage, read_write> coded: array<u32>;
@group(0) @binding(1) var<storage, read_write> steps: array<u32>;
@group(0) @binding(2) var<storage, read_write> modes: array<u32>;
@group(0) @binding(3) var<storage, read_write> probabilities: array<u32>;
@group(0) @binding(4) var<storage, read_write> blocks: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read_write> samples: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    coded_offset: u32,
    column_len: u32,
}

var<workgroup> shared_step: u32;
var<workgroup> is_screen: array<u32, LANES>;
// For each band of each group of each tile, a bit for each column that is a copy.
var<workgroup> copies: array<u32, 8u * LANES>;

var<private> first_tile: u32;

fn copies_at(group: u32, band: u32, lane: u32) -> u32 {
    return (4u * group + band) * LANES + lane;
}

fn decoded_column(at: u32) -> vec4<u32> {
    let column = levels_of(at);
    return vec4(pack_four(samples_of(ramp_of(at), column.left)), pack_four(samples_of(ramp_of(at), column.right)));
}

// A copy of a copy within the tile takes that one's source, so that a chain has a link for each tile at most.
fn read_band(group: u32, band: u32) {
    let left = thread << width_log(group);
    var own_copies = 0u;
    start_band();
    for (var x = left; x < left + (1u << width_log(group)); x++) {
        if code_column(x, CODED, 0u) == COPY {
            var source = x - copy_distance;
            if source >= left && ((own_copies >> (source - left)) & 1u) != 0u {
                source = blocks[column_at(group, 0u, first_tile, band, source)].x;
            }
            blocks[column_at(group, 0u, first_tile, band, x)] = vec4(source);
            own_copies |= 1u << (x - left);
        } else {
            for (var at = 0u; at < planes_in(group); at++) {
                blocks[column_at(group, at, first_tile, band, x)] = decoded_column(at);
            }
        }
    }
    copies[copies_at(group, band, thread)] = own_copies;
}

fn read_tile(packet: u32, step: u32) {
    let tile = first_tile + thread;
    start_reading(4u * params.coded_offset + modes[of_tile(SCREEN_START, tile)], modes[of_tile(SCREEN_LEN, tile)]);
    let pairs = vec2(steps[of_packet(BACKGROUND, packet)], steps[of_packet(BACKGROUND + 1u, packet)]);
    let background = four_of(pairs.xyxy, 0u);
    for (var group = 0u; group < group_count(); group++) {
        let usual = select(select(background, background.xwww, group_count() > 1u), background.yzzz, group == 1u);
        start_group(group, usual, step);
        for (var band = 0u; band < bands_in(group); band++) {
            read_band(group, band);
        }
    }
}

// Returns the column that `x` is a copy of, which may be itself.
fn source_of(group: u32, band: u32, x: u32) -> u32 {
    var source = x;
    for (var link = 0u; link < LANES; link++) {
        let lane = source >> width_log(group);
        if is_screen[lane] == 0u || ((copies[copies_at(group, band, lane)] >> within_tile(group, source)) & 1u) == 0u {
            break;
        }
        source = blocks[column_at(group, 0u, first_tile, band, source)].x;
    }
    return source;
}

// A damaged copy from another kind of tile gives zeros.
fn centred_four(group: u32, at: u32, band: u32, x: u32, half: u32, lossless: bool) -> vec4<i32> {
    let column = blocks[column_at(group, at, first_tile, band, x)];
    return centred(select(vec4(0), four_of(column, half), is_screen[x >> width_log(group)] != 0u), lossless);
}

fn working_four(group: u32, at: u32, band: u32, x: u32, half: u32, lossless: bool) -> vec4<u32> {
    if !is_decorrelated(at) {
        return vec4<u32>(centred_four(group, at, band, x, half, lossless));
    }
    let r = centred_four(0u, 0u, band, x, half, lossless);
    let g = centred_four(0u, 1u, band, x, half, lossless);
    return vec4<u32>(decorrelated(at, r, g, centred_four(0u, 2u, band, x, half, lossless), lossless));
}

// Stores columns `x` and `x + 1`, which share their words.
fn store_pair(group: u32, band: u32, x: u32, lossless: bool) {
    let sources = vec2(source_of(group, band, x), source_of(group, band, x + 1u));
    let lane = x >> width_log(group);
    for (var turn = 0u; turn < 2u * planes_in(group); turn++) {
        let left = working_four(group, turn / 2u, band, sources.x, turn % 2u, lossless);
        let right = working_four(group, turn / 2u, band, sources.y, turn % 2u, lossless);
        let words = (left & vec4(0xffffu)) | (right << vec4(16u));
        let first = tile_start(plane_in(group, turn / 2u), first_tile + lane) + within_tile(group, x);
        for (var y = 0u; y < 4u; y++) { // unroll
            samples[(first + ((8u * band + turn % 2u * 4u + y) << width_log(group))) / 2u] = words[y];
        }
    }
}

fn main(group: u32) {
    if thread == 0u {
        shared_step = select(steps[of_packet(SCREEN_STEP, group)], 0u, steps[group] == LOST);
    }
    let step = workgroupUniformLoad(&shared_step);
    if step == 0u {
        return;
    }
    let tiles = tiles_of(group);
    first_tile = tiles.x;
    let mode = modes[mode_at(modes[FRAME_COUNT], first_tile + min(thread, tiles.y - 1u))];
    let reads = thread < tiles.y && mode == SCREEN;
    if thread < LANES {
        is_screen[thread] = u32(reads);
    }
    load_probabilities();
    workgroupBarrier();
    if reads {
        read_tile(group, step);
    }
    storageBarrier();
    workgroupBarrier();
    for (var planes = 0u; planes < group_count(); planes++) {
        let columns = LANES << width_log(planes);
        for (var at = 2u * thread; at < columns * bands_in(planes); at += 2u * WORKGROUP) {
            if is_screen[(at % columns) >> width_log(planes)] != 0u {
                store_pair(planes, at / columns, at % columns, steps[group] == LOSSLESS);
            }
        }
    }
}
