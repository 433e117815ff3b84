// One sweep of a stable radix sort: it moves all keys, and their values, into the order of one 8-bit digit.
//
// Each workgroup ranks one tile, and sorts it in workgroup memory. Thread d looks after digit d: it finds where that
// digit starts in the output from the counts of the whole input, and how many earlier tiles have by a look-back. Keys
// with the same digit then leave as one run, so most writes are coalesced, and a sweep reads and writes each key once.
// Adinets and Merrill, "Onesweep: A Faster Least Significant Digit Radix Sort for GPUs" (2022).

import upsweep_gpu::block::radix_rank::{
    RADIX, RANKED_ITEMS, WARP, clear_digit_counters, count_digit, digit_total, exchange, holds_items, rank_digit,
    rank_digit_unstably, set_digit_start, warp_striped_index,
};
import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{ITEMS, WORKGROUP, thread};
import upsweep_gpu::block::tile_state::AGGREGATE;
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::Length;
import package::elements::keys::{KEY_WORDS, Key, bits_from, key_from, radix_key};
import package::elements::payload::{PAYLOAD_WORDS, WITH_VALUES, Payload, payload_from};
import package::elements::stored_keys::{SortedKey, load_key, store_sorted_key};
import package::sort::buckets::{buckets, load_buckets, offset_in_buckets};
import package::sort::digit_look_back::{claim_sweep_tile, input_count, look_back_digits, publish_count};

@group(0) @binding(0) var<storage, read_write> keys: array<Key>;
@group(0) @binding(1) var<storage, read_write> sorted_keys: array<SortedKey>;
@group(0) @binding(2) var<storage, read_write> values: array<Payload>;
@group(0) @binding(3) var<storage, read_write> sorted_values: array<Payload>;
@group(0) @binding(4) var<storage, read_write> tile_state: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> bucket_state: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    keys_offset: u32,
    sorted_keys_offset: u32,
    values_offset: u32,
    sorted_values_offset: u32,
    // Which sweep this is, from 0, and the bits of its digit.
    sweep: u32,
    shift: u32,
    digit_mask: u32,
    // Whether each value is its key's index, and is not read.
    makes_indices: u32,
    // The most tiles that one workgroup takes, with TAKES_TURNS.
    turns: u32,
}

// Whether keys that sort as equal are the same bits and have no values, so that their order cannot show.
const EQUAL_KEYS_ARE_ALIKE: bool = constants::EQUAL_KEYS_ARE_ALIKE;
// Whether a workgroup loops over several tiles. That costs a few per cent, but few workgroups are then needed, so a
// sweep with nothing to do ends at once.
const TAKES_TURNS: bool = constants::TAKES_TURNS;

// The same registers hold the keys and then the values, so an item is as wide as the wider of the two.
@if(!WIDE_KEYS && !WIDE_VALUES)
alias Item = u32;

@if(WIDE_KEYS || WIDE_VALUES)
alias Item = vec2<u32>;

// One block scan sums a digit's count in this tile and its count in the whole input.
alias Value = vec2<u32>;

fn identity() -> Value {
    return Value();
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier + later;
}

// During the look-back it counts a stalled tile. Afterwards it takes a rank in the tile to a place in the output.
var<workgroup> per_digit: array<atomic<u32>, RADIX>;
var<workgroup> is_unordered: u32;

var<private> items: array<Item, ITEMS>;
// Each item's digit, and then its rank.
var<private> ranks: array<u32, ITEMS>;
// Where in the output this thread wrote its keys, so that the values can follow them.
var<private> places: array<u32, ITEMS>;
// The lowest bit of this sweep's digit.
var<private> shift: u32;

fn as_key(item: Item) -> Key {
    return key_from(vec2<u32>(item).x, vec2<u32>(item).y);
}

fn digit_of(key: Key) -> u32 {
    return bits_from(offset_in_buckets(radix_key(key)), shift) & params.digit_mask;
}

fn load_one(of_values: bool, index: u32) -> Item {
    if of_values {
        return Item(values[params.values_offset + index]);
    }
    return Item(load_key(index));
}

// `count` is the number of real keys in the tile.
fn load_items(of_values: bool, tile: u32, count: u32) {
    let start = tile * RANKED_ITEMS + warp_striped_index(0u);
    if !holds_items() {
        return;
    }
    if of_values && params.makes_indices != 0u {
        for (var i = 0u; i < ITEMS; i++) {
            items[i] = Item(start + i * WARP);
        }
    } else if count == RANKED_ITEMS {
        for (var i = 0u; i < ITEMS; i++) {
            items[i] = load_one(of_values, start + i * WARP);
        }
    } else {
        for (var i = 0u; i < ITEMS; i++) {
            items[i] = load_one(of_values, min(start + i * WARP, tile * RANKED_ITEMS + count - 1u));
        }
    }
}

// Returns how many keys of the tile have this thread's digit.
fn count_digits(count: u32) -> u32 {
    for (var i = 0u; i < ITEMS; i++) {
        ranks[i] = digit_of(as_key(items[i]));
    }
    // The items that fill up the last tile get the highest digit, and so stay behind the real keys.
    if count < RANKED_ITEMS {
        for (var i = 0u; i < ITEMS; i++) {
            ranks[i] = select(RADIX - 1u, ranks[i], warp_striped_index(i) < count);
        }
    }
    if holds_items() {
        for (var i = 0u; i < ITEMS; i++) {
            count_digit(ranks[i]);
        }
    }
    workgroupBarrier();
    return digit_total();
}

// The look-back's fallback, which does the same for a full tile that another workgroup owns.
fn recount_tile(tile: u32) -> u32 {
    if thread < RADIX {
        atomicStore(&per_digit[thread], 0u);
    }
    workgroupBarrier();
    for (var at = tile * RANKED_ITEMS + thread; at < (tile + 1u) * RANKED_ITEMS; at += WORKGROUP) {
        atomicAdd(&per_digit[digit_of(load_key(at))], 1u);
    }
    workgroupBarrier();
    return atomicLoad(&per_digit[thread % RADIX]);
}

// Whether a tile's keys need not keep their order. That is so if the earlier sweeps saw no difference between them,
// which the first and the last show. It is a workgroup barrier.
@if(EQUAL_KEYS_ARE_ALIKE)
fn may_reorder(tile: u32, count: u32) -> bool {
    if thread == 0u {
        let first = offset_in_buckets(radix_key(load_key(tile * RANKED_ITEMS)));
        let last = offset_in_buckets(radix_key(load_key(tile * RANKED_ITEMS + count - 1u)));
        let sorted_bits = 8u * params.sweep;
        let differences = extractBits(bits_from(first ^ last, shift - sorted_bits), 0u, min(sorted_bits, 32u));
        is_unordered = u32(differences == 0u && sorted_bits <= 32u && count == RANKED_ITEMS);
    }
    return workgroupUniformLoad(&is_unordered) != 0u;
}

@if(!EQUAL_KEYS_ARE_ALIKE)
fn may_reorder(tile: u32, count: u32) -> bool {
    return false;
}

fn rank_keys(is_stable: bool) {
    if is_stable {
        for (var i = 0u; i < ITEMS; i++) { // unroll
            ranks[i] = rank_digit(ranks[i]);
        }
    } else if holds_items() {
        for (var i = 0u; i < ITEMS; i++) {
            ranks[i] = rank_digit_unstably(ranks[i]);
        }
    }
}

// Puts each item at its rank in workgroup memory. A second word goes RANKED_ITEMS further on.
fn stage_items(words: u32) {
    workgroupBarrier();
    if holds_items() {
        for (var i = 0u; i < ITEMS; i++) {
            atomicStore(&exchange[ranks[i]], vec2<u32>(items[i]).x);
            if words == 2u {
                atomicStore(&exchange[RANKED_ITEMS + ranks[i]], vec2<u32>(items[i]).y);
            }
        }
    }
}

fn staged(rank: u32, words: u32) -> vec2<u32> {
    var item = vec2(atomicLoad(&exchange[min(rank, RANKED_ITEMS - 1u)]));
    if words == 2u {
        item.y = atomicLoad(&exchange[RANKED_ITEMS + min(rank, RANKED_ITEMS - 1u)]);
    }
    return item;
}

// Whether the rank `row + thread` belongs to a real key. For a full tile, the first test settles most rows as it
// compiles.
fn is_filled(row: u32, count: u32) -> bool {
    return row + WORKGROUP <= count || row + thread < count;
}

@if(!PACKED_KEYS)
fn store_key(key: Key, place: u32, rank: u32, count: u32) {
    store_sorted_key(place, key);
}

// Two keys that share a word are nearly always neighbours in the tile too, and then one plain store writes both. Only
// the ends of a digit's run share a word with another tile's key.
@if(PACKED_KEYS)
fn store_key(key: Key, place: u32, rank: u32, count: u32) {
    let at = params.sorted_keys_offset + place;
    let other_rank = select(rank - 1u, rank + 1u, at % 2u == 0u);
    let other = staged(other_rank, 1u).x;
    if other_rank >= count || digit_of(other) != digit_of(key) {
        store_sorted_key(place, key);
    } else if at % 2u == 0u {
        atomicStore(&sorted_keys[at / 2u], other | (key >> 16u));
    }
}

fn store_keys(count: u32) {
    for (var i = 0u; i < ITEMS; i++) {
        let row = i * WORKGROUP;
        if row < RANKED_ITEMS {
            let words = staged(row + thread, KEY_WORDS);
            let key = key_from(words.x, words.y);
            places[i] = atomicLoad(&per_digit[digit_of(key)]) + thread + row;
            if is_filled(row, count) {
                store_key(key, places[i], row + thread, count);
            }
        }
    }
}

fn store_values(count: u32) {
    for (var i = 0u; i < ITEMS; i++) {
        let row = i * WORKGROUP;
        if row < RANKED_ITEMS {
            let value = payload_from(staged(row + thread, PAYLOAD_WORDS));
            if is_filled(row, count) {
                sorted_values[params.sorted_values_offset + places[i]] = value;
            }
        }
    }
}

fn store_tile(tile: u32, count: u32) {
    // The values load while the keys are stored, which is 4% faster.
    if WITH_VALUES {
        load_items(true, tile, count);
    }
    store_keys(count);
    if WITH_VALUES {
        stage_items(PAYLOAD_WORDS);
        workgroupBarrier();
        store_values(count);
    }
}

// `count` is the number of real keys in the tile.
fn sweep_tile(tile: u32, count: u32) {
    load_items(false, tile, count);
    let in_input = input_count();
    let is_stable = !may_reorder(tile, count);

    // The counts are published before the keys are ranked, so that later tiles seldom have to wait for them.
    let in_tile = count_digits(count);
    publish_count(tile, AGGREGATE, in_tile);
    let starts = block_scan(Value(in_tile, in_input)).exclusive;
    set_digit_start(starts.x);
    rank_keys(is_stable);
    stage_items(KEY_WORDS);

    let in_earlier_tiles = look_back_digits(tile, in_tile);
    if thread < RADIX {
        atomicStore(&per_digit[thread], starts.y + in_earlier_tiles - starts.x);
    }
    workgroupBarrier();
    // A copy of the code without tests for whole tiles is 11% faster.
    if count == RANKED_ITEMS {
        store_tile(tile, RANKED_ITEMS);
    } else {
        store_tile(tile, count);
    }
}

fn main(group: u32) {
    shift = params.shift;
    if load_buckets() {
        shift = buckets.shift + 8u * params.sweep;
    }
    for (var turn = 0u; turn < select(1u, params.turns, TAKES_TURNS); turn++) {
        clear_digit_counters();
        let own = claim_sweep_tile();
        if own.tile * RANKED_ITEMS >= own.len {
            return;
        }
        sweep_tile(own.tile, min(own.len - own.tile * RANKED_ITEMS, RANKED_ITEMS));
        if TAKES_TURNS {
            workgroupBarrier();
        }
    }
}
