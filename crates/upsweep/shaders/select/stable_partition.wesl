// Selects or partitions elements of any size, by a predicate or by the caller's own test, in one pass and in order.
// `words.wesl` is faster at selecting 32-bit elements.
//
// Elements may be too large for registers, so the workgroup only lists their indices: first the tile's kept elements,
// and then the rest. After the look-back it copies them from the input, a word to a thread, so that neighbouring
// threads write neighbouring words whatever an element's size.
//
// Before a sort by the caller's keys, it writes the indices of the kept elements to `output` and their keys to `rest`.

import upsweep_gpu::block::look_back::{look_back, publish_aggregate};
import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::scan::{BlockScan, block_scan};
import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::single_pass::{claim_input_tile, last_tile};
import package::elements::arguments::{ARGUMENT_WORDS, load_arguments};
import package::select::predicate::{Predicate, passes};
@publish import package::select::counts::{EXACT, STATUS_WORDS, Value, combine, from_status, identity, to_status};
@if(SNIPPET) import wrappers::keep_words;
@if(WRITES_KEYS) import wrappers::key_words;

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> tested: array<u32>;
@group(0) @binding(2) var<storage, read_write> arguments: array<u32>;
@group(0) @binding(3) var<storage, read_write> output: array<u32>;
@group(0) @binding(4) var<storage, read_write> rest: array<u32>;
@group(0) @binding(5) var<storage, read_write> count: array<u32>;
@group(0) @binding(6) var<storage, read_write> tile_state: array<atomic<u32>>;

struct Params {
    predicate: Predicate,
    groups: u32,
    known_length: u32,
    input_offset: u32,
    tested_offset: u32,
    output_offset: u32,
    rest_offset: u32,
    count_offset: u32,
    writes_indices: u32,
    // 1 if the other elements go to `rest`, and otherwise 0.
    partitions: u32,
    // Whether `tested` is the input too. A browser cannot bind one slice twice.
    copies_tested: u32,
    // The index that the caller's test gets for the first element.
    first_index: u32,
}

// The words of an element.
const WORDS: u32 = constants::WORDS;
// Whether the caller's WGSL has `key`, and the words of a key.
const WRITES_KEYS: bool = constants::WRITES_KEYS;
const OWN_KEY_WORDS: u32 = constants::OWN_KEY_WORDS;

var<workgroup> listed: array<u32, TILE>;
var<private> given: array<u32, ARGUMENT_WORDS>;

@if(!SNIPPET)
fn input_word(at: u32) -> u32 {
    if params.copies_tested != 0u {
        return tested[params.tested_offset + at];
    }
    return input[params.input_offset + at];
}

@if(SNIPPET)
fn input_word(at: u32) -> u32 {
    return input[params.input_offset + at];
}

@if(!SNIPPET)
fn is_kept(index: u32) -> bool {
    return passes(index);
}

fn load_element(index: u32) -> array<u32, WORDS> {
    var element: array<u32, WORDS>;
    for (var word = 0u; word < WORDS; word++) { // unroll
        element[word] = input_word(index * WORDS + word);
    }
    return element;
}

@if(SNIPPET)
fn is_kept(index: u32) -> bool {
    return keep_words(load_element(index), array(params.first_index + index), given);
}

// A bit for each of this thread's ITEMS neighbouring elements that is kept.
fn kept_flags(tile: u32, len: u32) -> u32 {
    var flags = 0u;
    for (var item = 0u; item < ITEMS; item++) {
        let index = tile * TILE + thread * ITEMS + item;
        if index < len {
            flags |= u32(is_kept(index)) << item;
        }
    }
    return flags;
}

// The look-back's fallback.
fn tile_aggregate(tile: u32) -> Value {
    return block_reduce(countOneBits(kept_flags(tile, 0xffffffffu)));
}

fn list_items(tile: u32, flags: u32, scanned: BlockScan) {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let place = thread * ITEMS + item;
        let kept = scanned.exclusive + countOneBits(flags & ((1u << item) - 1u));
        listed[select(scanned.aggregate + place - kept, kept, (flags & (1u << item)) != 0u)] = tile * TILE + place;
    }
}

fn listed_word(at: u32) -> u32 {
    return input_word(listed[at / WORDS] * WORDS + at % WORDS);
}

fn store_kept(prefix: u32, kept: u32) {
    for (var at = thread; at < select(kept * WORDS, kept, params.writes_indices != 0u); at += WORKGROUP) {
        if params.writes_indices != 0u {
            output[params.output_offset + prefix + at] = listed[at];
        } else {
            output[params.output_offset + prefix * WORDS + at] = listed_word(at);
        }
    }
}

// Every element of an earlier tile that was not kept is in `rest` already.
@if(!WRITES_KEYS)
fn store_rest(tile: u32, len: u32, prefix: u32, kept: u32) {
    let end = params.partitions * min(len - tile * TILE, TILE) * WORDS;
    for (var at = kept * WORDS + thread; at < end; at += WORKGROUP) {
        rest[params.rest_offset + (tile * TILE - prefix - kept) * WORDS + at] = listed_word(at);
    }
}

// The keys are made only now, so that no culled element costs one, and a tile need not hold them during the look-back.
@if(WRITES_KEYS)
fn store_rest(tile: u32, len: u32, prefix: u32, kept: u32) {
    for (var at = thread; at < kept; at += WORKGROUP) {
        let key = key_words(load_element(listed[at]), array(listed[at]), given);
        for (var word = 0u; word < OWN_KEY_WORDS; word++) { // unroll
            rest[params.rest_offset + (prefix + at) * OWN_KEY_WORDS + word] = key[word];
        }
    }
}

fn main(group: u32) {
    let own = claim_input_tile();
    let tile = own.tile;
    if tile > last_tile(own.len) {
        return;
    }
    given = load_arguments();
    let flags = kept_flags(tile, own.len);
    let scanned = block_scan(countOneBits(flags));
    publish_aggregate(tile, scanned.aggregate);
    list_items(tile, flags, scanned);
    let prefix = look_back(tile, scanned.aggregate);

    workgroupBarrier();
    store_kept(prefix, scanned.aggregate);
    store_rest(tile, own.len, prefix, scanned.aggregate);
    if thread == 0u && tile == last_tile(own.len) {
        count[params.count_offset] = prefix + scanned.aggregate;
    }
}
