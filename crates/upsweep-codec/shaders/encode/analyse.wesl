// Transforms and quantises the cells of a lossy frame in the best preset. `cpu/analysis.rs` is its twin.
//
// The workgroup transforms its cells at every size from 4×4 up, and keeps a square whole wherever that costs less in
// error and bits than its four quarters did. A later round of rate control keeps those sizes, and so transforms only
// once. The levels are written as 8×8 blocks, whatever transform they came from.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{DONE, Band, pack_four, unpack_four};
import package::coding::transform::{
    block_of_samples, coefficients, frequency_index, haar, locate, own, own_block, own_coefficients, plane, side_log,
    side_log_of, square, transform, within,
};
import package::encode::divisors::{
    LOW_ROUNDING, MEAN_ROUNDING, PLAIN_ROUNDING, Quantiser, levels_of, measure, measure_low, prepare_divisors,
    quantiser_at,
};
import package::encode::rate_control::{Round, open_round};

@group(0) @binding(0) var<storage, read_write> samples: array<u32>;
@group(0) @binding(1) var<storage, read_write> basis: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> matrices: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read_write> adaptations: array<u32>;
@group(0) @binding(4) var<storage, read_write> search: array<u32>;
@group(0) @binding(5) var<storage, read_write> blocks: array<u32>;
// The base-2 logarithm of the side of each block's transform.
@group(0) @binding(6) var<storage, read_write> sizes: array<u32>;

struct Params {
    band: Band,
    round: Round,
    groups: u32,
    // Whether the sizes are to be chosen, and not read.
    chooses: u32,
}

// A workgroup takes so many tiles of values, one after another. A round with nothing to do then has few to start.
const TURNS = 4u;

// The weights of the estimate of bits. `quantiser.rs` gives the reason for each.
const COST_OF_ANY = 1434u;
const COST_OF_DOUBLING = 573u;
const COST_OF_SPLIT = 5450u;

// These three have an entry for each 4×4 square. What holds for a larger square is kept in the entry of its corner.
var<workgroup> trial_costs: array<atomic<i32>, TILE / 16u>;
var<workgroup> costs: array<i32, TILE / 16u>;
var<workgroup> logs: array<u32, TILE / 16u>;

var<private> quantiser: Quantiser;

// The places of the quantisation matrix that this thread's four frequencies of a transform have.
fn places_in(log: u32) -> vec4<u32> {
    let frequency = within(log);
    return ((frequency.y << 3u) >> log) * 8u + (((frequency.x + vec4(0u, 1u, 2u, 3u)) << vec4(3u)) >> vec4(log));
}

fn plain_levels(measured: vec4<i32>) -> vec4<i32> {
    return (measured + i32(PLAIN_ROUNDING)) >> vec4(6u);
}

// The squared error of four values, plus an estimate of their bits. The first may be a mean, which is paid for by a
// larger square.
fn cost(values: vec4<i32>, places: vec4<u32>, starts_with_mean: bool) -> i32 {
    let measured = measure(quantiser, values, places, 0u);
    let levels = plain_levels(measured);
    let error = measured - levels * 64;
    let log = (bitcast<vec4<i32>>(vec4<f32>(levels)) >> vec4(15u)) - 127 * 256;
    let each = error * error + select(
        vec4(0), ((log * i32(COST_OF_DOUBLING)) >> vec4(8u)) + i32(COST_OF_ANY), levels > vec4(0),
    );
    return select(each.x, 0, starts_with_mean) + each.y + each.z + each.w;
}

fn node(place: vec2<u32>) -> u32 {
    return ((place.y / 4u) << (side_log - 2u)) + place.x / 4u;
}

fn keep(values: vec4<i32>) {
    for (var item = 0u; item < 4u; item++) {
        coefficients[4u * thread + item] = values[item];
    }
}

// The thread at a square's corner calls it. It sets the square's cost, and its size if the whole is cheaper than its
// quarters.
fn weigh(log: u32) {
    let whole = atomicExchange(&trial_costs[node(own)], 0);
    var split = whole;
    if log > 2u {
        let half = 1u << (log - 1u);
        split = i32(COST_OF_SPLIT) + cost(haar(log), vec4(0u), true);
        for (var quarter = 0u; quarter < 4u; quarter++) {
            split += costs[node(own + half * vec2(quarter % 2u, quarter / 2u))];
        }
    }
    costs[node(own)] = min(whole, split);
    if whole <= split {
        logs[node(own)] = log;
    }
}

// Tries every size, from the smallest up, and returns the size that this thread's values end up in.
fn choose(samples: vec4<i32>, largest_log: u32) -> u32 {
    if thread < TILE / 16u {
        atomicStore(&trial_costs[thread], 0);
    }
    var own_log = 2u;
    for (var log = 2u; log <= largest_log; log++) {
        let trial = transform(samples, log, false);
        let corner = node(own - within(log));
        let has_corner = all(within(log) == vec2(0u));
        atomicAdd(&trial_costs[corner], cost(trial, places_in(log), has_corner));
        workgroupBarrier();
        if has_corner {
            weigh(log);
        }
        workgroupBarrier();
        if logs[corner] == log {
            own_log = log;
            keep(trial);
        }
    }
    return own_log;
}

fn transform_as_chosen(samples: vec4<i32>, own_log: u32, largest_log: u32) {
    keep(transform(samples, own_log, false));
    for (var log = 3u; log <= largest_log; log++) {
        workgroupBarrier();
        if own_log < log && all(within(log) == vec2(0u)) {
            haar(log);
        }
    }
}

// A level costs more bits among zeros, so the rounding of each value follows the levels in the 3×3 around it.
fn find_roundings(measured: vec4<i32>, log: u32) -> vec4<i32> {
    let levels = min(plain_levels(measured), vec4(3));
    square[thread] = levels;
    workgroupBarrier();
    let place = within(log);
    var around = -levels;
    for (var y = max(place.y, 1u) - 1u; y < min(place.y + 2u, 1u << log); y++) {
        let at = thread + ((y - place.y) << (side_log - 2u));
        let four = square[at];
        let before = select(0, square[max(at, 1u) - 1u].w, place.x > 0u);
        let after = select(0, square[min(at + 1u, WORKGROUP - 1u)].x, place.x + 4u < 1u << log);
        around += four + vec4(before, four.xyz) + vec4(four.yzw, after);
    }
    let rounding = min(min(around * 6 + 13, around * 2 + 18), vec4(28));
    return select(rounding, max(rounding, vec4(24)), measured >= vec4(64));
}

// Every thread must call it.
fn quantise(values: vec4<i32>, log: u32) -> vec4<i32> {
    let measured = measure(quantiser, values, places_in(log), 0u);
    let usual = measured + find_roundings(measured, log);
    // The lowest frequencies become the first places of the blocks.
    let place = within(max(log, 3u));
    let lowest = 1u << (max(log, 3u) - 3u);
    let is_low = (place.x + vec4(0u, 1u, 2u, 3u) < vec4(lowest)) & vec4(place.y < lowest);
    let first_rounding = select(LOW_ROUNDING, MEAN_ROUNDING, all(within(side_log) == vec2(0u)));
    let low = measure_low(quantiser, values) + vec4(i32(first_rounding), vec3(i32(LOW_ROUNDING)));
    return levels_of(values, select(usual, low, is_low));
}

fn store_blocks(at: u32) {
    let log = logs[node(8u * own_block())];
    var levels: vec4<i32>;
    for (var item = 0u; item < 4u; item++) { // unroll
        levels[item] = coefficients[frequency_index(log, item)];
    }
    let pairs = pack_four(levels);
    blocks[at / 2u] = pairs.x;
    blocks[at / 2u + 1u] = pairs.y;
    if at % 64u == 0u && params.chooses != 0u {
        sizes[at / 64u] = log;
    }
}

fn analyse(part: u32) {
    locate(part);
    let at = part * TILE + 4u * thread;
    quantiser = quantiser_at(plane, at);
    let four = unpack_four(vec2(samples[at / 2u], samples[at / 2u + 1u]));
    var log: u32;
    if params.chooses != 0u {
        log = choose(four, side_log_of(part));
    } else {
        log = sizes[block_of_samples(part)];
        transform_as_chosen(four, log, side_log_of(part));
    }
    workgroupBarrier();
    if own.y % 4u == 0u {
        logs[node(own)] = log;
    }
    keep(quantise(own_coefficients(), log));
    workgroupBarrier();
    store_blocks(at);
}

fn main(group: u32) {
    let round = open_round();
    if round.after == DONE {
        return;
    }
    prepare_divisors(round);
    for (var part = group * TURNS; part < min((group + 1u) * TURNS, params.band.values / TILE); part++) {
        analyse(part);
    }
}
