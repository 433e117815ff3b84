// Sorts an input that fits one tile, with one workgroup and in one dispatch, as CUB's `DeviceRadixSortSingleTileKernel`
// does. A longer input is left alone.
//
// Values move a word at a time, so one kernel serves values of any size. A thread writes the very places that it has
// read, so it works in place.

import upsweep_gpu::block::thread::{ITEMS, TILE, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::keys::{Key, key_from, radix_key};
import package::elements::stored_keys::{SortedKey, load_key, load_sorted_key, store_sorted_key};
import package::sort::distribution::{
    keys_moved_to_ranks, moved_to_ranks, rank_by_distribution, set_one_segment, slot_of,
};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};

// A sort in place binds only the sorted side, since a browser cannot bind one slice twice.
@group(0) @binding(0) var<storage, read_write> keys: array<Key>;
@group(0) @binding(1) var<storage, read_write> sorted_keys: array<SortedKey>;
@group(0) @binding(2) var<storage, read_write> values: array<u32>;
@group(0) @binding(3) var<storage, read_write> sorted_values: array<u32>;

struct Params {
    length: Length,
    // The bits of the radix key that count.
    mask: vec2<u32>,
    groups: u32,
    keys_offset: u32,
    sorted_keys_offset: u32,
    values_offset: u32,
    sorted_values_offset: u32,
    is_in_place: u32,
    value_words: u32,
    // Whether each value is its key's index, and is not read.
    makes_indices: u32,
}

var<workgroup> shared_len: u32;

fn load_keys(len: u32) -> array<Key, ITEMS> {
    var own: array<Key, ITEMS>;
    if params.is_in_place != 0u {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            own[item] = load_sorted_key(min(slot_of(item), len - 1u));
        }
    } else {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            own[item] = load_key(min(slot_of(item), len - 1u));
        }
    }
    return own;
}

// Loads one word of each of this thread's values.
fn load_values(word: u32, len: u32) -> array<u32, ITEMS> {
    var own: array<u32, ITEMS>;
    if params.makes_indices != 0u {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            own[item] = slot_of(item);
        }
    } else if params.is_in_place != 0u {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            own[item] = sorted_values[params.sorted_values_offset + word_of(min(slot_of(item), len - 1u), word)];
        }
    } else {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            own[item] = values[params.values_offset + word_of(min(slot_of(item), len - 1u), word)];
        }
    }
    return own;
}

fn word_of(index: u32, word: u32) -> u32 {
    return index * params.value_words + word;
}

fn main(group: u32) {
    if thread == 0u {
        shared_len = input_length();
    }
    let len = workgroupUniformLoad(&shared_len);
    if len == 0u || len > TILE {
        return;
    }
    let own_keys = load_keys(len);
    var radix_keys: array<Key, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        radix_keys[item] = radix_key(own_keys[item]) & key_from(params.mask.x, params.mask.y);
    }
    set_one_segment(len);
    rank_by_distribution(radix_keys, len, false);

    let moved_keys = keys_moved_to_ranks(own_keys);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        if slot_of(item) < len {
            store_sorted_key(slot_of(item), moved_keys[item]);
        }
    }
    for (var word = 0u; word < params.value_words; word++) {
        let moved = moved_to_ranks(load_values(word, len));
        for (var item = 0u; item < ITEMS; item++) { // unroll
            if slot_of(item) < len {
                sorted_values[params.sorted_values_offset + word_of(slot_of(item), word)] = moved[item];
            }
        }
    }
}
