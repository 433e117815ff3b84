// Rate control. One workgroup picks the step of a round: the first from the survey's histograms alone, and any later
// one also from the sizes so far. `search.rs` and `survey.rs` are its twins, and explain the method.
//
// A thread for each bin makes an estimate one reduction. All threads take the same decisions, and the first stores
// them.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{DONE, EMPTY, Band, head_words, is_inter, states_start, tiles_of};
import package::coding::quantiser::scale_of;
import package::encode::rate_control::{BINS, LAST_ERROR, LAST_STEP, REFERENCE_STEP, Round, logarithm, open_round};
@publish import upsweep_gpu::block::sum::{Value, identity, combine};

@group(0) @binding(0) var<storage, read_write> histograms: array<u32>;
// Three slopes for each histogram, and then what a block costs.
@group(0) @binding(1) var<storage, read_write> slopes: array<u32>;
@group(0) @binding(2) var<storage, read_write> lengths: array<u32>;
// What `rate_control.wesl` describes; the two ends of the bracket; and from LENGTHS on, the words of each packet at
// each end.
@group(0) @binding(3) var<storage, read_write> search: array<u32>;

struct Params {
    band: Band,
    round: Round,
    groups: u32,
    // The round that is to get its steps.
    number: u32,
    // The most words that the frame may have, and the fewest that it can.
    cap: u32,
    least: u32,
    // No finer step is tried.
    finest: u32,
    // The bits that are taken off each count.
    count_shift: u32,
}

const ROUNDS = 5u;
const TOO_FINE = 5u;
const FITTING = 8u;
const LENGTHS = 11u;
// The words of an inter stream's first packet, if it has nothing.
const EMPTY_FIRST_PACKET = 8u;

var<workgroup> shared_value: u32;

// This thread's count and slopes in each histogram, and what a block costs.
var<private> counts: vec2<u32>;
var<private> own_slopes: array<vec2<u32>, 3u>;
var<private> block_cost: u32;

// The ends of the bracket: the step, and the logarithms of its estimate and its size.
var<private> too_fine: vec3<i32>;
var<private> fitting: vec3<i32>;

// Returns a value that all threads already agree on, in a way that WGSL takes as uniform. Every thread must call it.
fn share(value: u32) -> u32 {
    if thread == 0u {
        shared_value = value;
    }
    return workgroupUniformLoad(&shared_value);
}

fn load_survey() {
    let bin = min(thread, BINS - 1u);
    let rounded = vec2(histograms[bin], histograms[BINS + bin]) + ((1u << params.count_shift) >> 1u);
    counts = select(vec2(0u), rounded >> vec2(params.count_shift), thread > 0u && thread < BINS);
    own_slopes = array(vec2(slopes[0], slopes[3]), vec2(slopes[1], slopes[4]), vec2(slopes[2], slopes[5]));
    block_cost = slopes[6];
}

// The logarithm of the words that the tiles are expected to take. Every thread must call it.
fn estimate(step: i32) -> i32 {
    let own = logarithm(scale_of(u32(step)));
    let middle = logarithm(17u + 2u * (thread % 8u)) + 1024 * (i32(thread / 8u) - 14);
    let above = middle + logarithm(scale_of(REFERENCE_STEP)) - own + 1536;
    let costs = u32(clamp(above, 0, 1024)) * own_slopes[0] + u32(clamp(above - 1024, 0, 1024)) * own_slopes[1]
        + u32(max(above - 2048, 0)) * own_slopes[2];
    let blocks = (params.band.tiles * params.band.tile_blocks) >> params.count_shift;
    let total = block_reduce(dot(counts, (costs + 512u) >> vec2(10u))) + 1u + blocks * u32(21 * 1024 - own) / 1024u;
    return logarithm(total + min(blocks * block_cost, 2u * total)) + 1024 * (i32(params.count_shift) - 9);
}

fn size_log(words: u32) -> i32 {
    return logarithm(max(words, params.least) - params.least + 1u);
}

fn aim() -> i32 {
    let doublings = select(0u, params.number * (params.number - 1u) / 2u, fitting.x == i32(EMPTY));
    let overshoots = params.number + 2u == ROUNDS && !is_tried(too_fine);
    return size_log(select(params.cap - ((params.cap / 40u) << doublings), params.cap + params.cap / 8u, overshoots));
}

// The finest step within the bracket whose estimate is at most `wanted`, or else the coarsest. Every thread must call
// it.
fn step_for(wanted: i32) -> i32 {
    var low = min(too_fine.x + 1, fitting.x - 1);
    var high = fitting.x - 1;
    for (var halving = 0u; halving < 16u; halving++) {
        let middle = (low + high) / 2;
        let is_over = estimate(middle) > wanted && low < high;
        low = select(low, middle + 1, is_over);
        high = select(middle, high, is_over);
    }
    return low;
}

// Every thread takes as many turns over the packets, or FXC would refuse the barriers that follow.
fn own_packet(first: u32) -> u32 {
    return min(first + thread, params.band.packets - 1u);
}

fn load_end(at: u32) -> vec3<i32> {
    return vec3<i32>(vec3(search[at], search[at + 1u], search[at + 2u]));
}

fn is_tried(end: vec3<i32>) -> bool {
    return end.x >= i32(params.finest) && end.x < i32(EMPTY);
}

// Narrows the bracket by the last round, and returns the estimate that the next one should have.
fn narrow(step: i32, words: u32) -> i32 {
    let latest = vec3(step, estimate(step), size_log(words));
    let fits = words <= params.cap;
    for (var first = 0u; first < params.band.packets; first += WORKGROUP) {
        if first + thread < params.band.packets {
            search[LENGTHS + 2u * own_packet(first) + u32(fits)] = lengths[own_packet(first)];
        }
    }
    let before = select(too_fine, fitting, fits);
    let opposite = select(fitting, too_fine, fits);
    too_fine = select(latest, too_fine, fits);
    fitting = select(fitting, latest, fits);
    let is_nearer = !is_tried(before) || abs(opposite.z - aim()) < abs(before.z - aim());
    let other = select(before, opposite, is_tried(opposite) && is_nearer);
    let chord = latest.yz - other.yz;
    let slope = select(vec2(1), select(vec2(4, 1), chord, chord.x * chord.y > 0), is_tried(other));
    return latest.y + clamp((aim() - latest.z) * slope.x / slope.y, -4096, 4096);
}

// A packet that is skipped has no entry in the index.
fn with_entry(words: u32) -> u32 {
    return words + min(words, 1u);
}

// The words of the frame as it was last coded. Every thread must call it.
fn add_up_packets() -> u32 {
    var words = 0u;
    for (var first = 0u; first < params.band.packets; first += WORKGROUP) {
        words += select(0u, with_entry(lengths[own_packet(first)]), first + thread < params.band.packets);
    }
    return share(head_words() + block_reduce(words));
}

// The words of the frame if the packets before `split` take the finer step. Every thread must call it.
fn words_of_mixture(split: u32) -> u32 {
    var words = 0u;
    for (var first = 0u; first < params.band.packets; first += WORKGROUP) {
        let packet = own_packet(first);
        let if_intra = (states_start(tiles_of(packet).y) + 1u) / 2u + 1u;
        let empty = select(if_intra, EMPTY_FIRST_PACKET * u32(packet == 0u), is_inter());
        let known = search[LENGTHS + 2u * packet + u32(packet >= split)];
        let own = with_entry(select(empty, known, packet < split || is_tried(fitting)));
        words += select(0u, own, first + thread < params.band.packets);
    }
    return head_words() + block_reduce(words);
}

// Gives the finer step to as many packets as the cap allows, if it has been tried. Every thread must call it.
fn mixture() -> Round {
    var split = 0u;
    for (var bit = 1u << firstLeadingBit(params.band.packets); bit > 0u; bit >>= 1u) {
        let fits = words_of_mixture(split + bit) <= params.cap;
        split += select(0u, bit, fits && split + bit < params.band.packets && is_tried(too_fine));
    }
    return Round(u32(too_fine.x), tiles_of(split).x, u32(fitting.x));
}

// Every thread must call it.
fn next_round(step: u32, words: u32) -> Round {
    too_fine = vec3(i32(params.finest) - 1, 0, 0);
    fitting = vec3(i32(EMPTY), 0, 0);
    var wanted: i32;
    if params.number == 0u {
        wanted = aim() - i32(search[LAST_ERROR]);
    } else {
        too_fine = load_end(TOO_FINE);
        fitting = load_end(FITTING);
        wanted = narrow(i32(step), words);
    }
    let guess = u32(step_for(wanted));
    var round = Round(guess, 0u, guess);
    if share(u32(fitting.x - too_fine.x <= 1 || params.number + 1u == ROUNDS)) != 0u {
        round = mixture();
    }
    return round;
}

fn main(group: u32) {
    let last = open_round();
    if last.after == DONE {
        return;
    }
    load_survey();
    var words = 0u;
    if params.number > 0u {
        words = add_up_packets();
    }
    // Only a mixture has two steps, and it is final.
    let is_mixture = last.before != last.after;
    if is_inter() && params.number > 0u && !is_mixture {
        let error = size_log(words) - estimate(i32(last.after));
        if thread == 0u {
            search[LAST_STEP] = last.after;
            search[LAST_ERROR] = u32(clamp(error, -2048, 2048));
        }
    }
    let is_enough = words >= params.cap - params.cap / 21u || last.after == params.finest || is_mixture;
    var next = Round(DONE, 0u, DONE);
    if params.number == 0u || words > params.cap || !is_enough {
        next = next_round(last.after, words);
    }
    // All threads have read the bracket by now.
    storageBarrier();
    if thread == 0u {
        for (var item = 0u; item < 3u; item++) {
            search[item] = vec3(next.before, next.split, next.after)[item];
            search[TOO_FINE + item] = u32(too_fine[item]);
            search[FITTING + item] = u32(fitting[item]);
        }
    }
}
