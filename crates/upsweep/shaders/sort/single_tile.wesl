// Sorts an input that fits one tile, with one workgroup and in one dispatch, as CUB's `DeviceRadixSortSingleTileKernel`
// does. A longer input is left alone.
//
// The workgroup sorts each key's index by 32 bits of its radix key at a time, from the lowest up. Only then do the keys
// and the values move. Values move a word at a time, so one kernel serves values of any size.

import upsweep_gpu::block::radix_rank::warp_striped_index;
import upsweep_gpu::block::sort::block_sort;
import upsweep_gpu::block::thread::{ITEMS, TILE, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::keys::{Key, bits_from, radix_key};
import package::elements::stored_keys::{SortedKey, load_key, load_sorted_key, store_sorted_key};

// A sort in place binds only the sorted side, since a browser cannot bind one slice twice.
@group(0) @binding(0) var<storage, read_write> keys: array<Key>;
@group(0) @binding(1) var<storage, read_write> sorted_keys: array<SortedKey>;
@group(0) @binding(2) var<storage, read_write> values: array<u32>;
@group(0) @binding(3) var<storage, read_write> sorted_values: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    keys_offset: u32,
    sorted_keys_offset: u32,
    values_offset: u32,
    sorted_values_offset: u32,
    is_in_place: u32,
    // The bits of the radix key that count.
    first_bit: u32,
    bits: u32,
    value_words: u32,
    // Whether each value is its key's index, and is not read.
    makes_indices: u32,
}

var<workgroup> shared_len: u32;

fn key_at(index: u32) -> Key {
    if params.is_in_place != 0u {
        return load_sorted_key(index);
    }
    return load_key(index);
}

fn value_word(index: u32, word: u32) -> u32 {
    if params.makes_indices != 0u {
        return index;
    }
    if params.is_in_place != 0u {
        return sorted_values[params.sorted_values_offset + index * params.value_words + word];
    }
    return values[params.values_offset + index * params.value_words + word];
}

// Returns the index of the key that belongs at each of this thread's places. The indices from `len` on sort as all
// ones, so they stay behind the real keys.
fn sorted_indices(len: u32) -> array<u32, ITEMS> {
    var indices: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        indices[item] = warp_striped_index(item);
    }
    for (var done = 0u; done < params.bits; done += 32u) {
        var words: array<u32, ITEMS>;
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let key = radix_key(key_at(min(indices[item], len - 1u)));
            words[item] = select(0xffffffffu, bits_from(key, params.first_bit + done), indices[item] < len);
        }
        block_sort(&words, &indices, min(params.bits - done, 32u));
    }
    return indices;
}

// All threads read before any writes, so it works in place.
fn move_keys(indices: array<u32, ITEMS>, len: u32) {
    var own: array<Key, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        own[item] = key_at(min(indices[item], len - 1u));
    }
    storageBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        if warp_striped_index(item) < len {
            store_sorted_key(warp_striped_index(item), own[item]);
        }
    }
}

// The same for one word of every value.
fn move_values(word: u32, indices: array<u32, ITEMS>, len: u32) {
    var own: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        own[item] = value_word(min(indices[item], len - 1u), word);
    }
    storageBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let place = warp_striped_index(item);
        if place < len {
            sorted_values[params.sorted_values_offset + place * params.value_words + word] = own[item];
        }
    }
}

fn main(group: u32) {
    if thread == 0u {
        shared_len = input_length();
    }
    let len = workgroupUniformLoad(&shared_len);
    if len == 0u || len > TILE {
        return;
    }
    let indices = sorted_indices(len);
    move_keys(indices, len);
    for (var word = 0u; word < params.value_words; word++) {
        move_values(word, indices, len);
    }
}
