// Finds a sample's bin among the edges in the kernel's binding `table`.
//
// An edge is stored as its threshold: the lowest order key that reaches it. So a sample is placed by comparing
// integers, and lands in exactly the bin that NumPy gives it, whatever the GPU's float arithmetic does.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::elements::order::{FLOAT, INFINITE, SIGN, float_of_key, is_wide_below};
import package::histogram::samples::SAMPLE_KIND;
import kernel::table;

// The words of `table` before the thresholds. The first says how many of the last bins start above every key, and so
// have no threshold. The second is the highest key in the last bin. The other two are the range of the samples' keys,
// with the low end inverted so that both grow from zero.
const UNREACHABLE_BINS = 0u;
const HIGHEST_KEY = 1u;
const INVERTED_LOW = 2u;
const HIGH = 3u;
const TABLE_HEADER = 4u;

// How many thresholds are copied to workgroup memory: at least all of them, or 0 if they do not fit.
const LOCAL_EDGES: u32 = constants::LOCAL_EDGES;

var<workgroup> local_thresholds: array<u32, max(LOCAL_EDGES, 1u)>;

var<private> last_bin: u32;
var<private> lowest: u32;
var<private> highest: u32;
var<private> origin: f32;
var<private> bins_per_unit: f32;

fn threshold(bin: u32) -> u32 {
    if LOCAL_EDGES > 0u {
        return local_thresholds[bin % max(LOCAL_EDGES, 1u)];
    }
    return table[TABLE_HEADER + bin];
}

fn position_of(key: u32) -> f32 {
    return select(f32(key - lowest), bitcast<f32>(float_of_key(key)), SAMPLE_KIND == FLOAT);
}

// A barrier must come between this and `bin_of`.
fn load_bins() {
    for (var bin = thread; bin < min(LOCAL_EDGES, params.bins); bin += WORKGROUP) {
        local_thresholds[bin] = table[TABLE_HEADER + bin];
    }
    let reachable = params.bins - table[UNREACHABLE_BINS];
    last_bin = max(reachable, 1u) - 1u;
    lowest = select(table[TABLE_HEADER], 1u, reachable == 0u);
    highest = select(table[HIGHEST_KEY], 0u, reachable == 0u);
    origin = position_of(lowest);
    bins_per_unit = f32(reachable) / (position_of(highest) - origin);
    // Clamped bins reach to infinity, so their width has to come from the inner edges.
    if SAMPLE_KIND == FLOAT && lowest == SIGN - INFINITE && reachable > 2u {
        let second = position_of(table[TABLE_HEADER + 1u]);
        bins_per_unit = f32(reachable - 2u) / (position_of(table[TABLE_HEADER + last_bin]) - second);
        origin = second - 1.0 / bins_per_unit;
    }
}

fn has_bin(key: u32) -> bool {
    return key >= lowest && key <= highest;
}

// Guesses the bin in floats as if the bins were even, checks the guess against its two thresholds, and falls back on a
// binary search if it was wrong.
fn bin_of(key: u32) -> u32 {
    let guess = min(u32((position_of(key) - origin) * bins_per_unit), last_bin);
    let start = threshold(guess);
    let next = threshold(guess + 1u);
    if start <= key && (key < next || guess == last_bin) {
        return guess;
    }
    var bin = select(0u, guess + 1u, start <= key);
    var most = select(guess - 1u, last_bin, start <= key);
    while bin < most {
        let middle = (bin + most + 1u) / 2u;
        if threshold(middle) <= key {
            bin = middle;
        } else {
            most = middle - 1u;
        }
    }
    return bin;
}

// For 64-bit samples, the table's first word says how many thresholds it has. They have two words each: one for every
// bin and one past the last, without those that no key reaches. A key below them all wraps to a bin that does not
// exist.
fn wide_bin_of(key: vec2<u32>) -> u32 {
    var low = 0u;
    var high = table[0];
    while low < high {
        let middle = (low + high) / 2u;
        let at = TABLE_HEADER + 2u * middle;
        if is_wide_below(key, vec2(table[at], table[at + 1u])) {
            high = middle;
        } else {
            low = middle + 1u;
        }
    }
    return low - 1u;
}
