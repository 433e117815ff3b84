// Chooses what each tile is predicted from, and writes `samples`: its residual, or if it is intra, its own. A tile has
// a thread for each 4×4 square of its luma. `cpu/inter/subtract.rs` is its twin.
//
// The candidates are the tile's default vector and the one that the search found. The better is kept if it beats a
// guess at the cost of an intra tile, and if its residual fits the samples' range. Only then is it known whether the
// residual is wanted, so it waits in `blocks`.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::colour::{decorrelated, is_decorrelated, middle_sample, working_scale};
import package::coding::components::component_four;
import package::coding::geometry::{
    INDEX_BITS, LOSSLESS, TILE_LOG, Band, area_log, pack_four, packet_of, plane_start, tile_logs, unpack_four,
};
import package::coding::modes::{INTRA, default_mode, flat_step, vector_of};
import package::coding::packet_warp::plane_of_block;
import package::decode::sections::{FRAME_COUNT, IN_DOUBT, NEXT_NUMBER, age_at};
import package::encode::rate_control::{LAST_STEP, SEARCHED};
import package::encode::sections::{
    DEFERRED, FOUND, GLOBAL_MOTION, PLANNED_MODE, PLANNED_STATE, STATE, STILL, UNSETTLED, in_tiles, is_settled,
};
import package::inter::prediction::{
    REFERENCE, SOURCE, Rows, Square, flipped, moved_square, predict, square_of, word_at,
};
import package::inter::reach::{count_read, reach_of, tile_read, tiles_read};
import package::inter::refresh::{is_second_wave, refresh_allows, since_first_wave};
import package::inter::summary::luma_plane;

@group(0) @binding(0) var<storage, read_write> working: array<vec2<u32>>;
@group(0) @binding(1) var<storage, read_write> modes: array<u32>;
@group(0) @binding(2) var<storage, read_write> references: array<u32>;
@group(0) @binding(3) var<storage, read_write> search: array<u32>;
@group(0) @binding(4) var<storage, read_write> sources: array<u32>;
@group(0) @binding(5) var<storage, read_write> tiles: array<u32>;
@group(0) @binding(6) var<storage, read_write> blocks: array<vec2<u32>>;
@group(0) @binding(7) var<storage, read_write> samples: array<vec2<u32>>;

struct Params {
    band: Band,
    groups: u32,
    frame_number: u32,
    // The frame's step, or SEARCHED under a cap.
    step: u32,
}

const TILE_THREADS = 1u << (2u * TILE_LOG - 4u);
const FORBIDDEN = 0xffffffffu;

// What a tile's threads find out together. For each candidate: whether the luma has changed, the oldest tile that it
// reads, the coarsest that those are settled at, and its absolute error.
const CHANGES = 0u;
const OLDEST = 2u;
const COARSEST = 4u;
const ERRORS = 6u;
// The deviation of the luma within its squares, the absolute error of the chosen candidate, and the flags below.
const DEVIATION = 8u;
const CHOSEN_ERROR = 9u;
const FLAGS = 10u;
const TALLIES = 11u;
var<workgroup> tallies: array<atomic<u32>, WORKGROUP / TILE_THREADS * TALLIES>;

const HAS_CHANGED = 1u;
const HAS_RESIDUAL = 2u;
const OVERFLOWS = 4u;

var<private> tile: u32;
var<private> last_frame: u32;

fn picture_word(picture: u32, at: u32) -> u32 {
    if picture == REFERENCE {
        return flipped(references[at]);
    }
    return sources[at];
}

fn tally_at(which: u32) -> u32 {
    return thread / TILE_THREADS * TALLIES + which;
}

fn tally(which: u32) -> u32 {
    return atomicLoad(&tallies[tally_at(which)]);
}

fn load_square(square: Square) -> Rows {
    let place = square.first - plane_start(square.plane);
    var rows: Rows;
    for (var y = 0u; y < 4u; y++) { // unroll
        rows.each[y] = component_four(square.plane, place + (y << tile_logs(square.plane).x), params.step == LOSSLESS);
    }
    return rows;
}

fn absolute_error(a: Rows, b: Rows) -> u32 {
    var sums = vec4(0);
    for (var y = 0u; y < 4u; y++) { // unroll
        sums += abs(a.each[y] - b.each[y]);
    }
    return u32(dot(sums, vec4(1)));
}

// Whether the last frame that was given had other samples, at the whole part of the vector.
fn has_changed(square: Square, rows: Rows, vector: vec2<i32>) -> bool {
    var changed = ((vector.x | vector.y) & 3) != 0;
    if !changed {
        changed = absolute_error(rows, moved_square(SOURCE, last_frame, square, vector)) > 0u;
    }
    return changed;
}

// Tallies all of a candidate but its error.
fn inspect(candidate: u32, square: Square, luma: Rows, vector: vec2<i32>) {
    atomicOr(&tallies[tally_at(CHANGES + candidate)], u32(has_changed(square, luma, vector)));
    let read = tiles_read(tile, vector);
    if thread % TILE_THREADS < count_read(read) {
        let other = tile_read(read, thread % TILE_THREADS);
        let follows = (params.frame_number - modes[NEXT_NUMBER]) << INDEX_BITS == 0u;
        atomicMax(&tallies[tally_at(OLDEST + candidate)], select(IN_DOUBT, ~modes[age_at(last_frame, other)], follows));
        atomicMax(&tallies[tally_at(COARSEST + candidate)], tiles[in_tiles(STATE, other)] % DEFERRED);
    }
}

fn is_allowed(candidate: u32, vector: vec2<i32>, since: u32, state: u32) -> bool {
    let reads_upwards = reach_of(vector).y < 0;
    let is_unchanged = tally(CHANGES + candidate) == 0u;
    return refresh_allows(since, tally(OLDEST + candidate), reads_upwards, is_unchanged, state >= DEFERRED);
}

// 0 if the luma is unchanged, and otherwise one more than its absolute error.
fn cost_of(candidate: u32, is_possible: bool) -> u32 {
    let error = tally(ERRORS + candidate) >> (params.band.depth - 8u);
    return select(FORBIDDEN, select(0u, 1u + error, tally(CHANGES + candidate) != 0u), is_possible);
}

// A tile's squares are numbered through all its planes.
fn square_in_tile(number: u32) -> Square {
    let plane = plane_of_block(number / 4u);
    let before = select(TILE_THREADS + ((plane - 1u) << (area_log(1u) - 4u)), 0u, plane == 0u);
    return square_of(plane, tile, number - before);
}

// Keeps the square for the next frame, and if it `predicts`, leaves its residual in `blocks`.
fn subtract_square(square: Square, vector: vec2<i32>, predicts: bool) {
    let rows = load_square(square);
    for (var y = 0u; y < 4u; y++) { // unroll
        let word = word_at(last_frame + 1u, square.plane, square.corner + vec2(0u, y));
        sources[word] = pack_four(rows.each[y]).x;
        sources[word + 1u] = pack_four(rows.each[y]).y;
    }
    if predicts {
        let prediction = predict(last_frame, square, vector);
        var flags = select(0u, HAS_CHANGED, has_changed(square, rows, vector));
        for (var y = 0u; y < 4u; y++) { // unroll
            let residual = rows.each[y] - prediction.each[y];
            flags |= select(0u, HAS_RESIDUAL, any(residual != vec4(0)));
            let clamped = clamp(residual, vec4(-middle_sample()), vec4(middle_sample() - 1));
            flags |= select(0u, OVERFLOWS, any(residual != clamped));
            blocks[(square.first + (y << tile_logs(square.plane).x)) / 4u] = pack_four(clamped);
        }
        atomicOr(&tallies[tally_at(FLAGS)], flags);
        if square.plane == luma_plane() {
            atomicAdd(&tallies[tally_at(CHOSEN_ERROR)], absolute_error(rows, prediction));
        }
    }
}

fn scaled_residual(plane: u32, place: u32) -> vec4<i32> {
    return unpack_four(blocks[(plane_start(plane) + place) / 4u]) << vec4(working_scale(params.step == LOSSLESS));
}

fn store_square(square: Square, predicts: bool, is_dropped: bool) {
    for (var y = 0u; y < 4u; y++) { // unroll
        let at = square.first + (y << tile_logs(square.plane).x);
        let place = at - plane_start(square.plane);
        var four = scaled_residual(square.plane, place);
        if is_decorrelated(square.plane) {
            let red = scaled_residual(0u, place);
            let green = scaled_residual(1u, place);
            four = decorrelated(square.plane, red, green, scaled_residual(2u, place), params.step == LOSSLESS);
        }
        samples[at / 4u] = select(working[at / 4u], select(pack_four(four), vec2(0u), is_dropped), predicts);
    }
}

// Returns the better candidate, and its cost as far as that is known. Every thread must call it.
fn choose_candidate(candidates: vec2<u32>, since: u32, step: u32) -> vec2<u32> {
    let square = square_of(luma_plane(), tile, thread % TILE_THREADS);
    let luma = load_square(square);
    let mean = vec4((dot(luma.each[0] + luma.each[1] + luma.each[2] + luma.each[3], vec4(1)) + 8) >> 4u);
    atomicAdd(&tallies[tally_at(DEVIATION)], absolute_error(luma, Rows(array(mean, mean, mean, mean))));
    let count = 1u + u32(candidates.x != candidates.y);
    for (var candidate = 0u; candidate < count; candidate++) {
        inspect(candidate, square, luma, vector_of(candidates[candidate]));
    }
    workgroupBarrier();
    let state = tiles[in_tiles(STATE, tile)];
    let allowed = vec2(
        is_allowed(0u, vector_of(candidates.x), since, state),
        count > 1u && is_allowed(1u, vector_of(candidates.y), since, state),
    );
    // Errors are needed only to choose between two that have both changed.
    let is_open = all(allowed) && tally(CHANGES) != 0u && tally(CHANGES + 1u) != 0u;
    for (var candidate = 0u; candidate < select(0u, 2u, is_open); candidate++) {
        let error = absolute_error(luma, predict(last_frame, square, vector_of(candidates[candidate])));
        atomicAdd(&tallies[tally_at(ERRORS + candidate)], error);
    }
    workgroupBarrier();
    let costs = vec2(cost_of(0u, allowed.x), cost_of(1u, allowed.y));
    let takes_own = allowed.y && costs.x > 0u && (costs.y == 0u || costs.y + flat_step(step) / 4u < costs.x);
    return select(vec2(0u, costs.x), vec2(1u, costs.y), takes_own);
}

fn main(group: u32) {
    if thread < WORKGROUP / TILE_THREADS * TALLIES {
        atomicStore(&tallies[thread], 0u);
    }
    workgroupBarrier();
    let is_inside = (group * WORKGROUP + thread) / TILE_THREADS < params.band.tiles;
    tile = min((group * WORKGROUP + thread) / TILE_THREADS, params.band.tiles - 1u);
    last_frame = modes[FRAME_COUNT];
    let step = select(params.step, search[LAST_STEP], params.step == SEARCHED);
    let since = since_first_wave(params.frame_number, packet_of(tile));
    let global = vec2(tiles[in_tiles(GLOBAL_MOTION, 0u)], tiles[in_tiles(GLOBAL_MOTION, 1u)]);
    let candidates = vec2(default_mode(global, tile), tiles[in_tiles(FOUND, tile)]);
    let chosen = choose_candidate(candidates, since, step);

    let squares = select(0u, 4u * params.band.tile_blocks, is_inside);
    for (var number = thread % TILE_THREADS; number < squares; number += TILE_THREADS) {
        subtract_square(square_in_tile(number), vector_of(candidates[chosen.x]), chosen.y != FORBIDDEN);
    }
    storageBarrier();
    workgroupBarrier();

    let flags = tally(FLAGS);
    let sums = vec2(tally(CHOSEN_ERROR), tally(DEVIATION)) >> vec2(params.band.depth - 8u);
    let beats_intra = chosen.y == 0u || (chosen.y != FORBIDDEN && sums.x < sums.y + 16u * TILE_THREADS);
    // A picture that stands still would not get any better by being coded again and again, so it takes what fits.
    let may_clamp = (flags & HAS_CHANGED) == 0u && params.step != LOSSLESS;
    let predicts = beats_intra && ((flags & OVERFLOWS) == 0u || may_clamp);
    let coarsest = max(tally(COARSEST + chosen.x), 1u);
    let settled = select(0u, select(coarsest, UNSETTLED, (flags & HAS_CHANGED) != 0u), (flags & HAS_RESIDUAL) != 0u);
    // A scroll by an odd number of rows changes subsampled chroma. Luma that is settled then needs no residual.
    let has_only_new_chroma = chosen.y == 0u && settled == UNSETTLED && params.band.halved != 0u;
    let keeps_luma = has_only_new_chroma && is_settled(coarsest, step, step == LOSSLESS);
    for (var number = thread % TILE_THREADS; number < squares; number += TILE_THREADS) {
        store_square(square_in_tile(number), predicts, keeps_luma && number < TILE_THREADS);
    }
    if is_inside && thread % TILE_THREADS == 0u {
        let deferred = select(tiles[in_tiles(STATE, tile)] & DEFERRED, DEFERRED, is_second_wave(since));
        tiles[in_tiles(PLANNED_MODE, tile)] = select(INTRA, candidates[chosen.x], predicts);
        let has_same_luma = tally(CHANGES) == 0u || (candidates.x != candidates.y && tally(CHANGES + 1u) == 0u);
        let still = select(0u, STILL, select(has_same_luma, settled < UNSETTLED, predicts));
        tiles[in_tiles(PLANNED_STATE, tile)] = select(UNSETTLED, settled | deferred, predicts) | still;
    }
}
