// Transforms and quantises the cells of a lossy frame. `cpu/analysis.rs` is its twin.
//
// In the fast preset every transform is 8×8. In the best, the workgroup transforms its cells at every size from 4×4 up,
// and keeps a square whole wherever that costs less in error and bits than its four quarters did. The levels are
// written as 8×8 blocks, whatever transform they came from.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import package::coding::geometry::{DONE, EMPTY, Band, has_sizes, pack_four, unpack_four};
import package::coding::quantiser::steps_of;
import package::coding::transform::{
    coefficients, frequency_index, haar, locate, own, own_block, own_coefficients, plane, side_log, side_log_of, square,
    transform, within,
};
import package::encode::rate_control::open_round;

@group(0) @binding(0) var<storage, read_write> samples: array<u32>;
@group(0) @binding(1) var<storage, read_write> basis: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> search: array<u32>;
@group(0) @binding(3) var<storage, read_write> blocks: array<u32>;
// The base-2 logarithm of the side of each block's transform.
@group(0) @binding(4) var<storage, read_write> sizes: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    step: u32,
    round: u32,
}

// What is added to a magnitude before it is rounded down, in 64ths of a step, and the weights of the estimate of bits.
// `quantiser.rs` gives the reason for each.
const PLAIN_ROUNDING: u32 = constants::PLAIN_ROUNDING;
const LOW_ROUNDING: u32 = constants::LOW_ROUNDING;
const MEAN_ROUNDING: u32 = constants::MEAN_ROUNDING;
const COST_OF_ANY: u32 = constants::COST_OF_ANY;
const COST_OF_DOUBLING: u32 = constants::COST_OF_DOUBLING;
const COST_OF_SPLIT: u32 = constants::COST_OF_SPLIT;

// These three have an entry for each 4×4 square. What holds for a larger square is kept in the entry of its corner.
var<workgroup> trial_costs: array<atomic<i32>, TILE / 16u>;
var<workgroup> costs: array<i32, TILE / 16u>;
var<workgroup> logs: array<u32, TILE / 16u>;

// Division by the two steps, the usual one and the low one, is a multiplication and a shift.
var<private> inverses: vec2<u32>;
var<private> shifts: vec2<u32>;

fn set_step(step: u32) {
    let steps = steps_of(step, plane);
    let whole = firstLeadingBit(steps);
    inverses = select(((vec2(1u << 13u) << whole) + steps / 2u) / steps, vec2(0u), step == EMPTY);
    shifts = 9u + whole;
}

// The magnitudes in 64ths of a step. `which` is 0 for the usual step, and 1 for the low one.
fn measure(values: vec4<i32>, which: u32) -> vec4<i32> {
    return vec4<i32>((vec4<u32>(abs(values)) * inverses[which]) >> vec4(shifts[which]));
}

fn plain_levels(values: vec4<i32>) -> vec4<i32> {
    return (measure(values, 0u) + i32(PLAIN_ROUNDING)) >> vec4(6u);
}

// The squared error of four values, plus an estimate of their bits. The first may be a mean, which is paid for by a
// larger square.
fn cost(values: vec4<i32>, starts_with_mean: bool) -> i32 {
    let levels = plain_levels(values);
    let error = measure(values, 0u) - levels * 64;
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
        split = i32(COST_OF_SPLIT) + cost(haar(log), true);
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
        atomicAdd(&trial_costs[corner], cost(trial, has_corner));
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

fn transform_blocks(samples: vec4<i32>) {
    keep(transform(samples, 3u, false));
    workgroupBarrier();
    if side_log == 4u && all(within(4u) == vec2(0u)) {
        haar(4u);
    }
}

// A level costs more bits among zeros, so the rounding of each value follows the levels in the 3×3 around it.
fn find_roundings(values: vec4<i32>, log: u32) -> vec4<i32> {
    let levels = min(plain_levels(values), vec4(3));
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
    return select(rounding, max(rounding, vec4(24)), measure(values, 0u) >= vec4(64));
}

fn quantise(values: vec4<i32>, log: u32, roundings: vec4<i32>) -> vec4<i32> {
    // The lowest frequencies become the first places of the blocks.
    let place = within(max(log, 3u));
    let lowest = 1u << (max(log, 3u) - 3u);
    let is_low = (place.x + vec4(0u, 1u, 2u, 3u) < vec4(lowest)) & vec4(place.y < lowest);
    let first_rounding = select(LOW_ROUNDING, MEAN_ROUNDING, all(within(side_log) == vec2(0u)));
    let low = measure(values, 1u) + vec4(i32(first_rounding), vec3(i32(LOW_ROUNDING)));
    let levels = select(measure(values, 0u) + roundings, low, is_low) >> vec4(6u);
    return select(levels, -levels, values < vec4(0));
}

fn store_blocks(at: u32) {
    let log = select(3u, logs[node(8u * own_block())], has_sizes());
    var levels: vec4<i32>;
    for (var item = 0u; item < 4u; item++) {
        levels[item] = coefficients[frequency_index(log, item)];
    }
    let pairs = pack_four(levels);
    blocks[at / 2u] = pairs.x;
    blocks[at / 2u + 1u] = pairs.y;
    if at % 64u == 0u {
        sizes[at / 64u] = log;
    }
}

fn main(group: u32) {
    let step = open_round();
    if step == DONE {
        return;
    }
    locate(group);
    set_step(step);
    let at = group * TILE + 4u * thread;
    let four = unpack_four(vec2(samples[at / 2u], samples[at / 2u + 1u]));
    var log = 3u;
    if has_sizes() {
        log = choose(four, side_log_of(group));
    } else {
        transform_blocks(four);
    }
    workgroupBarrier();
    let values = own_coefficients();
    var roundings = vec4(i32(PLAIN_ROUNDING));
    if has_sizes() {
        if own.y % 4u == 0u {
            logs[node(own)] = log;
        }
        roundings = find_roundings(values, log);
    }
    keep(quantise(values, log, roundings));
    workgroupBarrier();
    store_blocks(at);
}
