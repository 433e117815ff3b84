// Moves a tile of keys and values within the kernel's `sorted_keys` and `sorted_values`, or between those and their
// spare copies. The spare keys are never packed.
//
// Each choice of a side stands outside the loop over the items, so that all of a thread's loads are in flight together.

import upsweep_gpu::block::thread::ITEMS;
import upsweep_gpu::util::dispatch::params;
import package::elements::keys::Key;
import package::elements::payload::{WIDE_VALUES, WITH_VALUES, Payload, payload_from};
import package::elements::stored_keys::{load_sorted_key, store_sorted_key};
import package::sort::distribution::{keys_moved_to_ranks, moved_to_ranks, slot_of};
import kernel::{sorted_values, spare_keys, spare_values};

// Where a tile comes from. Its slots up to `split` are read from `first` on, and the others from `second` on.
struct Source {
    in_spare: bool,
    count: u32,
    first: u32,
    split: u32,
    second: u32,
}

// At least one key, all in one piece.
fn contiguous(first: u32, count: u32) -> Source {
    return Source(false, count, first, 0u, first);
}

// The slots past the count repeat the last one.
fn index_of(source: Source, item: u32) -> u32 {
    let is_in_first = min(slot_of(item), source.count - 1u) < source.split;
    let start = select(source.second - source.split, source.first, is_in_first);
    return min(start + slot_of(item), start + source.count - 1u);
}

fn key_at(in_spare: bool, index: u32) -> Key {
    if in_spare {
        return spare_keys[index];
    }
    return load_sorted_key(index);
}

fn load_keys(source: Source) -> array<Key, ITEMS> {
    var keys: array<Key, ITEMS>;
    if source.in_spare {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            keys[item] = spare_keys[index_of(source, item)];
        }
    } else {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            keys[item] = load_sorted_key(index_of(source, item));
        }
    }
    return keys;
}

fn load_values(source: Source) -> array<Payload, ITEMS> {
    var values: array<Payload, ITEMS>;
    if WITH_VALUES && source.in_spare {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            values[item] = spare_values[index_of(source, item)];
        }
    } else if WITH_VALUES {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            values[item] = sorted_values[params.sorted_values_offset + index_of(source, item)];
        }
    }
    return values;
}

// Writes `count` pairs at their ranks, from `first` on. Every thread must call it, from uniform control flow. It is a
// workgroup barrier.
fn store_at_ranks(keys: array<Key, ITEMS>, values: array<Payload, ITEMS>, into_spare: bool, first: u32, count: u32) {
    let moved_keys = keys_moved_to_ranks(keys);
    if into_spare {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            if slot_of(item) < count {
                spare_keys[first + slot_of(item)] = moved_keys[item];
            }
        }
    } else {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            if slot_of(item) < count {
                store_sorted_key(first + slot_of(item), moved_keys[item]);
            }
        }
    }
    if !WITH_VALUES {
        return;
    }
    let moved_values = values_moved_to_ranks(values);
    if into_spare {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            if slot_of(item) < count {
                spare_values[first + slot_of(item)] = moved_values[item];
            }
        }
    } else {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            if slot_of(item) < count {
                sorted_values[params.sorted_values_offset + first + slot_of(item)] = moved_values[item];
            }
        }
    }
}

fn values_moved_to_ranks(values: array<Payload, ITEMS>) -> array<Payload, ITEMS> {
    var low: array<u32, ITEMS>;
    var high: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        low[item] = vec2<u32>(values[item]).x;
        high[item] = vec2<u32>(values[item]).y;
    }
    low = moved_to_ranks(low);
    if WIDE_VALUES {
        high = moved_to_ranks(high);
    }
    var moved: array<Payload, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        moved[item] = payload_from(vec2(low[item], high[item]));
    }
    return moved;
}
