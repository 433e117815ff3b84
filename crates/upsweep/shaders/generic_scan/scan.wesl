// Every reduction and scan that is not of plain 32-bit words: by any operator, of 64-bit elements, over segments and by
// key. It is one pass with a decoupled look-back, as `scan/words.wesl` is, which is faster but knows only one word.
//
// Each thread combines its own items in order, a block scan joins the threads, and the look-back gives what the segment
// at the tile's start has so far. A scan then writes every result, and a reduction only those at the segments' tails.
// `value.wesl` says why the same steps serve segments of any size.
//
// A scan in place takes two dispatches, since a look-back may have to read any earlier tile again. The first only
// stores each tile's prefix, and the second is compiled with IN_PLACE.

import upsweep_gpu::block::look_back::{look_back_from, publish_aggregate};
import upsweep_gpu::block::scan::RakingScan;
import upsweep_gpu::block::thread::{ITEMS, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::output_words::IN_PLACE;
import upsweep_gpu::util::single_pass::{claim_input_tile, last_tile};
import package::elements::arguments::load_arguments;
import package::generic_scan::items::{
    first_of, len, load_element, load_values, results, store_all_results, transformed,
};
import package::generic_scan::operator_words::{IDENTITY, VALUE_WORDS};
import package::scan::monotonic::{add_levels, scan_threads};
@publish import package::generic_scan::operator_words::EXACT;
@publish import package::generic_scan::value::{
    STATUS_WORDS, Value, combine, from_status, identity, select_value, shuffle_up, to_status,
};
@if(BY_OFFSETS) import package::generic_scan::by_offsets::{head_flags, store_reductions};
@if(BY_KEY) import package::generic_scan::by_key::{head_flags, store_reductions};

// No variant uses more than eight of these.
@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> input_vectors: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
@group(0) @binding(3) var<storage, read_write> output_vectors: array<vec4<u32>>;
// The last segment's reduction. In a reduction by key it is the number of runs instead.
@group(0) @binding(4) var<storage, read_write> total: array<u32>;
@group(0) @binding(5) var<storage, read_write> tile_state: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> arguments: array<u32>;
@group(0) @binding(7) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(8) var<storage, read_write> tile_segments: array<u32>;
@group(0) @binding(9) var<storage, read_write> keys: array<u32>;
@group(0) @binding(10) var<storage, read_write> keys_vectors: array<vec4<u32>>;
@group(0) @binding(11) var<storage, read_write> unique_keys: array<u32>;

struct Params {
    // The words of what comes before the first element: the first four, and the rest.
    initial: vec4<u32>,
    initial_rest: vec4<u32>,
    groups: u32,
    known_length: u32,
    input_offset: u32,
    output_offset: u32,
    total_offset: u32,
    offsets_offset: u32,
    keys_offset: u32,
    unique_keys_offset: u32,
    // 1 if the first segment began in an earlier chunk, and otherwise 0.
    continues: u32,
    // The index that the caller's `transform` gets for the first element.
    first_index: u32,
    prefixes_only: u32,
    zero: u32,
}

// Where segments start. With neither, all elements are one segment.
const BY_OFFSETS: bool = constants::BY_OFFSETS;
const BY_KEY: bool = constants::BY_KEY;
// Whether it writes a result for every element, and whether that leaves the element itself out.
const SCANS: bool = constants::SCANS;
const EXCLUSIVE: bool = constants::EXCLUSIVE;
// How many words of the total are written.
const TOTAL_WORDS: u32 = constants::TOTAL_WORDS;

const SEGMENTED = BY_OFFSETS || BY_KEY;
const MONOTONIC = SCANS && !EXACT;

@if(!BY_OFFSETS && !BY_KEY)
fn head_flags(tile: u32) -> u32 {
    return 0u;
}

// The reduction of the one segment is the total.
@if(!BY_OFFSETS && !BY_KEY)
fn store_reductions(tile: u32, heads: u32, heads_before: u32) {}

// The look-back's fallback. It groups the items as `main` does.
fn tile_aggregate(tile: u32) -> Value {
    let heads = head_flags(tile);
    var own = identity();
    for (var item = 0u; item < ITEMS; item++) {
        let index = first_of(tile) + item;
        own = combine(own, Value(transformed(load_element(index), index, load_arguments()), (heads >> item) & 1u));
    }
    return scan_threads(own).aggregate;
}

// Combines this thread's values in order, after `start`. With `keeps_results`, each is replaced by its result.
fn scan_items(start: Value, heads: u32, keeps_results: bool) -> Value {
    var running = start;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let head = (heads >> item) & 1u;
        let before = select_value(running, identity(), head != 0u);
        running = combine(running, Value(results[item], head));
        if keeps_results {
            results[item] = select_value(running, before, EXCLUSIVE).words;
        }
    }
    return running;
}

// Completes results that so far cover only this thread's own elements.
fn add_outer_levels(before_tile: Value, raked: RakingScan, heads: u32) {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let own = Value(results[item], heads & ((2u << item) - 1u));
        results[item] = add_levels(before_tile, raked.before_rake, raked.in_rake, own).words;
    }
}

// For a scan in place, the tiles' prefixes are kept at the far end of the tile state, which spares a binding.
fn stored_prefix_at(tile: u32) -> u32 {
    return arrayLength(&tile_state) - (tile + 1u) * VALUE_WORDS;
}

fn tile_prefix(tile: u32, aggregate: Value) -> Value {
    var before = Value(IDENTITY, params.continues);
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        if IN_PLACE {
            before.words[word] = atomicLoad(&tile_state[stored_prefix_at(tile) + word]);
        } else {
            before.words[word] = select(params.initial, params.initial_rest, word >= 4u)[word % 4u];
        }
    }
    if IN_PLACE {
        return before;
    }
    publish_aggregate(tile, aggregate);
    return look_back_from(before, tile, aggregate);
}

fn store_total(value: Value) {
    if BY_KEY && !SCANS {
        total[params.total_offset] = value.heads;
        return;
    }
    for (var word = 0u; word < TOTAL_WORDS; word++) { // unroll
        total[params.total_offset + word] = value.words[word];
    }
}

fn main(group: u32) {
    let own = claim_input_tile();
    let tile = own.tile;
    if tile > last_tile(own.len) {
        return;
    }
    len = own.len;
    load_values(first_of(tile));
    let heads = head_flags(tile);
    let scanned = scan_threads(scan_items(identity(), heads, MONOTONIC));
    let prefix = tile_prefix(tile, scanned.aggregate);
    if thread == 0u && tile == last_tile(own.len) {
        store_total(combine(prefix, scanned.aggregate));
    }

    if params.prefixes_only != 0u {
        for (var word = 0u; word < VALUE_WORDS && thread == 0u; word++) {
            atomicStore(&tile_state[stored_prefix_at(tile) + word], prefix.words[word]);
        }
        return;
    }
    let start = combine(prefix, scanned.in_rake);
    if MONOTONIC {
        add_outer_levels(prefix, scanned, heads);
    } else {
        _ = scan_items(start, heads, true);
    }
    if SCANS {
        store_all_results(first_of(tile));
    } else {
        store_reductions(tile, heads, start.heads);
    }
}
