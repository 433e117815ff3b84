// Codes some tiles of a packet as screen tiles, and keeps those that cost less so. `cpu/screen/write.rs` is its twin.
//
// The whole workgroup loads the columns and finds their repeats. Then each thread of the first warp codes one tile.

import upsweep::rans::step::LANES;
import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{TILE_LOG, tiles_of};
import package::coding::packet_warp::{lane, packet};
import package::coding::tokens::Row;
import package::screen::groups::{bands_in, column_at, four_of, group_count, planes_in, width_log};
import package::screen::model::{
    CODED, COPY, FLAT, Ramp, code_column, copy_distance, last_mode, ramp_of, samples_of, set_ramp, start_band,
    start_group, top_of,
};
import package::screen::probabilities::load_probabilities;
import package::screen::range_encoder::{finish_writing, is_too_long, start_writing};
import package::screen::repeats::{area_of, distance_at, find_repeats, is_among};
import kernel::{columns, staged};

// Each tile's background, in the group at hand.
var<workgroup> backgrounds: array<vec4<i32>, LANES>;
// Each tile's bytes; the tiles that it copies from; and 0 if it is ruled out, 2 if it beats its transform, or else 1.
var<workgroup> trials: array<vec3<u32>, LANES>;

var<private> first_tile: u32;
// Where the column at hand is in `columns`, in each plane.
var<private> column_places: vec4<u32>;
// For each plane, in 65,536ths.
var<private> levels_per_sample: vec4<u32>;
// The squared error in levels of 8 bits, and a bit for each tile that is copied from.
var<private> squared_error: u32;
var<private> source_tiles: u32;
// The samples of the first plane that became background, but were not. Where that is half of them, the tile is
// of a photograph, and would look posterised.
var<private> smeared: u32;

// The background of the packet, in each component. Every thread has it.
var<private> usual_background: vec4<i32>;

fn magnitudes(differences: vec4<i32>, at: u32) -> vec4<i32> {
    return vec4<i32>((vec4<u32>(abs(differences)) * levels_per_sample[at] + 0x8000u) >> vec4(16u));
}

fn quantise(column: vec4<u32>, at: u32) -> Row {
    let ramp = ramp_of(at);
    let upper = (four_of(column, 0u) - ramp.background) * sign(ramp.span);
    let lower = (four_of(column, 1u) - ramp.background) * sign(ramp.span);
    return Row(magnitudes(upper, at) * sign(upper), magnitudes(lower, at) * sign(lower));
}

fn wanted_levels(at: u32) -> Row {
    return quantise(columns[column_places[at]], at);
}

// The background is found by the majority vote of Boyer and Moore, weighted so that a quarter of the samples can win.
fn find_ramp(group: u32, at: u32, step: u32) {
    let first = column_at(group, at, first_tile, 0u, lane << width_log(group));
    var background = 0;
    var votes = 0;
    var bounds = vec2(0xffff, 0);
    for (var number = 0u; number < bands_in(group) << width_log(group); number++) {
        let column = columns[first + number];
        for (var y = 0u; y < 8u; y++) { // unroll
            let sample = four_of(column, y / 4u)[y % 4u];
            background = select(background, sample, votes == 0);
            votes += select(-1, 3, sample == background);
            bounds = vec2(min(bounds.x, sample), max(bounds.y, sample));
        }
    }
    let reaches = vec2(background - bounds.x, bounds.y - background);
    let farther = select(reaches.y, -reaches.x, reaches.x > reaches.y);
    // What is under three eighths of a step is not worth a level.
    let span = select(farther, 0, 128u * u32(abs(farther)) < 3u * step);
    let top = top_of(span, step);
    let per_sample = (u32(top) << 16u) / max(u32(abs(span)), 1u);
    levels_per_sample = select(levels_per_sample, vec4(per_sample), vec4(0u, 1u, 2u, 3u) == vec4(at));
    set_ramp(at, Ramp(background, span, top, -magnitudes(vec4(min(reaches.x, reaches.y)), at).x, 0));
}

// The background that most of the tiles have.
fn commonest_background(tried: u32) -> vec4<i32> {
    var best = 0u;
    for (var one = 0u; one < LANES; one++) {
        best = max(best, (trials[one].x * LANES + one) * ((tried >> one) & 1u));
    }
    return backgrounds[best % LANES];
}

fn count_alike(tried: u32) -> u32 {
    var alike = 0u;
    for (var other = 0u; other < LANES; other++) {
        alike += u32(all(backgrounds[other] == backgrounds[lane])) & (tried >> other);
    }
    return alike;
}

// Adds up the column's error, and returns whether all its levels are 0.
fn open_column(group: u32, band: u32, x: u32) -> bool {
    var any_level = vec4(0);
    for (var at = 0u; at < planes_in(group); at++) {
        let place = column_at(group, at, first_tile, band, x);
        column_places = select(column_places, vec4(place), vec4(0u, 1u, 2u, 3u) == vec4(at));
        let column = columns[place];
        let own = quantise(column, at);
        let extra_bits = vec4(params.band.depth - 8u);
        let upper = vec4<u32>(abs(four_of(column, 0u) - samples_of(ramp_of(at), own.left))) >> extra_bits;
        let lower = vec4<u32>(abs(four_of(column, 1u) - samples_of(ramp_of(at), own.right))) >> extra_bits;
        squared_error += dot(upper, upper) + dot(lower, lower);
        let is_smeared = vec4<u32>((own.left == vec4(0)) & (upper > vec4(0u)))
            + vec4<u32>((own.right == vec4(0)) & (lower > vec4(0u)));
        smeared += dot(is_smeared, vec4(u32(group + at == 0u)));
        any_level |= own.left | own.right;
    }
    return all(any_level == vec4(0));
}

fn is_repeat(group: u32, band: u32, x: u32, distance: u32, tried: u32) -> bool {
    var is_same = distance > 0u && is_among(tried, group, x - distance);
    for (var at = 0u; at < planes_in(group); at++) {
        let own = columns[column_at(group, at, first_tile, band, x)];
        is_same = is_same && all(own == columns[column_at(group, at, first_tile, band, x - distance)]);
    }
    return is_same;
}

fn write_band(group: u32, band: u32, tried: u32) {
    start_band();
    for (var number = 0u; number < 1u << width_log(group); number++) {
        let x = (lane << width_log(group)) + number;
        let found = staged[distance_at(group, band, x)];
        let is_flat = open_column(group, band, x);
        // A copy goes on through the gaps between glyphs.
        let goes_on = (last_mode == COPY || !is_flat) && is_repeat(group, band, x, copy_distance, tried);
        let is_copy = goes_on || (!is_flat && is_repeat(group, band, x, found, tried));
        let wanted = select(select(CODED, FLAT, is_flat), COPY, is_copy);
        if code_column(x, wanted, select(found, copy_distance, goes_on)) == COPY {
            source_tiles |= 1u << ((x - copy_distance) >> width_log(group));
        }
    }
}

// Every thread must call it.
fn write_group(group: u32, tried: u32, step: u32, lossless: bool) {
    let codes = thread < LANES && ((tried >> lane) & 1u) != 0u;
    for (var band = 0u; band < bands_in(group); band++) {
        find_repeats(group, band, tried, lossless);
    }
    storageBarrier();
    if codes {
        for (var at = 0u; at < planes_in(group); at++) {
            find_ramp(group, at, step);
        }
        let own = vec4(ramp_of(0u).background, ramp_of(1u).background, ramp_of(2u).background, ramp_of(3u).background);
        backgrounds[lane] = select(vec4(0), own, vec4(0u, 1u, 2u, 3u) < vec4(planes_in(group)));
    }
    workgroupBarrier();
    if codes {
        trials[lane].x = count_alike(tried);
    }
    workgroupBarrier();
    let usual = commonest_background(tried);
    usual_background = select(usual, vec4(usual_background.x, usual.xy, usual_background.y), group == 1u);
    if codes {
        start_group(group, usual, step);
        for (var band = 0u; band < bands_in(group); band++) {
            write_band(group, band, tried);
        }
    }
    workgroupBarrier();
}

// Only a screen tile can be copied from. So one that cannot be rules out those that copy it, and one that is chosen
// brings in those that it copies.
fn choose_tiles(tried: u32) -> u32 {
    var possible = 0u;
    for (var one = 0u; one < LANES; one++) {
        let is_possible = trials[one].z > 0u && (trials[one].y & ~(possible | (1u << one))) == 0u;
        possible |= (u32(is_possible) << one) & tried;
    }
    var chosen = 0u;
    for (var left = LANES; left > 0u; left--) {
        let bit = (1u << (left - 1u)) & possible;
        if bit != 0u && (trials[left - 1u].z == 2u || (chosen & bit) != 0u) {
            chosen |= trials[left - 1u].y | bit;
        }
    }
    return chosen;
}

fn screen_len(of_lane: u32) -> u32 {
    return trials[of_lane].x;
}

// Returns a bit for each tile that is to be a screen tile. `rival` is what this thread's would otherwise cost, in bits,
// `step` is in sixteenths of a sample's unit, and `lossless` says how the working samples were made. Every thread must
// call it.
fn write_screen(tried: u32, rival: u32, step: u32, lossless: bool) -> u32 {
    first_tile = tiles_of(packet).x;
    load_probabilities();
    start_writing(area_of(lane));
    for (var group = 0u; group < group_count(); group++) {
        write_group(group, tried, step, lossless);
    }
    if thread < LANES && ((tried >> lane) & 1u) != 0u {
        let len = finish_writing();
        let levels = clamp((step >> (params.band.depth - 8u)) / 16u, 1u, 4096u);
        let cost = 8u * len + squared_error * 10u / (levels * levels);
        let is_posterised = 2u * smeared >= 1u << (2u * TILE_LOG);
        trials[lane] = vec3(len, source_tiles, select(1u + u32(cost < rival), 0u, is_too_long() || is_posterised));
    }
    storageBarrier();
    workgroupBarrier();
    return choose_tiles(tried);
}
