// Rate control. One workgroup picks the step of a round: the first from the survey's histograms alone, and any later
// one also from the sizes so far. `search.rs` and `survey.rs` are its twins, and explain the method.
//
// A thread for each bin makes an estimate one reduction. All threads take the same decisions, and the first stores them.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{DONE, EMPTY, FINEST, Band};
import package::coding::quantiser::scale_of;
import package::encode::rate_control::{BINS, REFERENCE_STEP, logarithm, open_round};
@publish import upsweep_gpu::block::sum::{Value, identity, combine};

@group(0) @binding(0) var<storage, read_write> histograms: array<u32>;
// Three slopes for each histogram, and then what a block costs.
@group(0) @binding(1) var<storage, read_write> slopes: array<u32>;
@group(0) @binding(2) var<storage, read_write> lengths: array<u32>;
// The next step, and then the two ends of the bracket. Each has its step, and the logarithms of its estimate and size.
@group(0) @binding(3) var<storage, read_write> search: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    step: u32,
    // The round that is to get a step.
    round: u32,
    // The most words that the frame may have, and the fewest that it can.
    cap: u32,
    least: u32,
    // The bits that are taken off each count.
    count_shift: u32,
}

const ROUNDS = 6u;

var<workgroup> frame_words: u32;

// This thread's count and slopes in each histogram, and what a block costs.
var<private> counts: vec2<u32>;
var<private> own_slopes: array<vec2<u32>, 3u>;
var<private> block_cost: u32;

// The ends of the bracket: the step, and the two logarithms.
var<private> too_fine: vec3<i32>;
var<private> fitting: vec3<i32>;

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
    let per_block = block_cost + u32(max((16 * 1024 - own) >> 10u, 0));
    let total = block_reduce(dot(counts, (costs + 512u) >> vec2(10u)))
        + 1u + ((params.band.tiles * params.band.tile_blocks * per_block) >> params.count_shift);
    return logarithm(total) + 1024 * (i32(params.count_shift) - 9);
}

fn size_log(words: u32) -> i32 {
    return logarithm(max(words, params.least) - params.least + 1u);
}

fn aim() -> i32 {
    let doublings = select(0u, max(params.round, 2u) - 2u, fitting.x == i32(EMPTY));
    return size_log(params.cap - ((params.cap / 40u) << doublings));
}

// The finest step within the bracket whose estimate is at most `wanted`, or else the coarsest. Every thread must call it.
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

fn load_end(at: u32) -> vec3<i32> {
    return vec3<i32>(vec3(search[at], search[at + 1u], search[at + 2u]));
}

fn is_tried(end: vec3<i32>) -> bool {
    return end.x >= i32(FINEST) && end.x < i32(EMPTY);
}

// Narrows the bracket by the last round, and returns the estimate that the next one should have.
fn narrow(step: i32, words: u32) -> i32 {
    let latest = vec3(step, estimate(step), size_log(words));
    let fits = words <= params.cap;
    let before = select(too_fine, fitting, fits);
    let opposite = select(fitting, too_fine, fits);
    too_fine = select(latest, too_fine, fits);
    fitting = select(fitting, latest, fits);
    let other = select(before, opposite, is_tried(opposite));
    let chord = latest.yz - other.yz;
    let slope = select(vec2(1), select(vec2(4, 1), chord, chord.x * chord.y > 0), is_tried(other));
    return latest.y + clamp((aim() - latest.z) * slope.x / slope.y, -4096, 4096);
}

// The words of the frame as it was last coded. Every thread must call it.
fn add_up_packets() -> u32 {
    var words = 0u;
    for (var packet = thread; packet < params.band.packets; packet += WORKGROUP) {
        words += lengths[packet] + 1u;
    }
    words = block_reduce(words);
    if thread == 0u {
        frame_words = words;
    }
    return workgroupUniformLoad(&frame_words);
}

fn pick_step(step: u32, words: u32) -> u32 {
    load_survey();
    too_fine = vec3(i32(FINEST) - 1, 0, 0);
    fitting = vec3(i32(EMPTY), 0, 0);
    var wanted = aim();
    if params.round > 0u {
        too_fine = load_end(1u);
        fitting = load_end(4u);
        wanted = narrow(i32(step), words);
    }
    let guess = step_for(wanted);
    let is_last = fitting.x - too_fine.x <= 1 || params.round + 1u == ROUNDS;
    return select(u32(guess), select(u32(fitting.x), DONE, words <= params.cap), is_last);
}

fn main(group: u32) {
    let step = open_round();
    if step == DONE {
        return;
    }
    var words = 0u;
    if params.round > 0u {
        words = add_up_packets();
    }
    var next = DONE;
    if params.round == 0u || words > params.cap || words < params.cap - params.cap / 21u {
        next = pick_step(step, words);
    }
    // All threads have read the bracket by now.
    storageBarrier();
    if thread == 0u {
        search[0] = next;
        for (var item = 0u; item < 3u; item++) {
            search[1u + item] = u32(too_fine[item]);
            search[4u + item] = u32(fitting[item]);
        }
    }
}
