// Sorts the runs that `runs.wesl` describes. A workgroup takes those that start in one tile, whatever their segments.
//
// It is a rank sort: each key counts the keys of its run that are below it, which is its place. Equal keys get the same
// place that way, and only they count again, to keep their order. That halves the work of a comparison.

import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::elements::keys::{Key, is_below, radix_key};
import package::elements::payload::{WITH_VALUES, Payload};
import package::elements::stored_keys::{SortedKey, load_sorted_key};
import package::segmented_sort::runs::{RUN, TILE_KEYS, rounds_for, segment_bounds, store_pair};
import package::segments::search::{ROUND_MARKS, element_count};

@group(0) @binding(0) var<storage, read_write> sorted_keys: array<SortedKey>;
@group(0) @binding(1) var<storage, read_write> sorted_values: array<Payload>;
@group(0) @binding(2) var<storage, read_write> spare_keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> spare_values: array<Payload>;
@group(0) @binding(4) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> tile_segments: array<u32>;
// The most rounds that any segment in each tile needs.
@group(0) @binding(6) var<storage, read_write> tile_rounds: array<u32>;

struct Params {
    groups: u32,
    sorted_keys_offset: u32,
    sorted_values_offset: u32,
    offsets_offset: u32,
    // Whether each value is its key's index, and is not read.
    makes_indices: u32,
}

var<workgroup> radix_keys: array<Key, TILE>;
// How many keys have counted their way to each place.
var<workgroup> claims: array<atomic<u32>, TILE>;
var<workgroup> most_rounds: atomic<u32>;

fn keys_below(own: Key, start: u32, end: u32) -> u32 {
    var below = 0u;
    var at = start;
    for (; at + 4u <= end; at += 4u) {
        for (var ahead = 0u; ahead < 4u; ahead++) { // unroll
            below += u32(is_below(radix_keys[at + ahead], own));
        }
    }
    for (; at < end; at++) {
        below += u32(is_below(radix_keys[at], own));
    }
    return below;
}

fn equal_keys_before(slot: u32, start: u32) -> u32 {
    let own = radix_keys[slot];
    var equal = 0u;
    for (var at = start; at < slot; at++) {
        equal += u32(all(radix_keys[at] == own));
    }
    return equal;
}

fn main(tile: u32) {
    let first = tile * TILE_KEYS;
    let len = element_count();
    if thread == 0u {
        atomicStore(&most_rounds, 0u);
    }

    // Load the tile. Another workgroup may be writing the keys of runs that start elsewhere, but those are not used.
    var own_keys: array<Key, ITEMS>;
    var own_values: array<Payload, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let index = min(first + item * WORKGROUP + thread, max(len, 1u) - 1u);
        own_keys[item] = load_sorted_key(index);
        radix_keys[item * WORKGROUP + thread] = radix_key(own_keys[item]);
        atomicStore(&claims[item * WORKGROUP + thread], 0u);
        if params.makes_indices != 0u {
            own_values[item] = Payload(index);
        } else if WITH_VALUES {
            own_values[item] = sorted_values[params.sorted_values_offset + index];
        }
    }
    storageBarrier();
    workgroupBarrier();

    // Find each key's run and its place, as slots of the tile. A run from TILE_KEYS on is another workgroup's.
    var rounds = 0u;
    var starts: array<u32, ITEMS>;
    var places: array<u32, ITEMS>;
    var into_spare: array<bool, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let slot = item * WORKGROUP + thread;
        starts[item] = TILE_KEYS;
        if first + slot < len {
            let bounds = segment_bounds(first + slot, tile + slot / TILE_KEYS);
            let start = slot - (first + slot - bounds.x) % RUN;
            let own_rounds = rounds_for(bounds.y - bounds.x);
            rounds = max(rounds, select(0u, own_rounds, slot < TILE_KEYS));
            starts[item] = start;
            into_spare[item] = own_rounds % 2u == 1u;
            if start < TILE_KEYS {
                places[item] = start + keys_below(radix_keys[slot], start, min(start + RUN, bounds.y - first));
                atomicAdd(&claims[places[item]], 1u);
            }
        }
    }
    if rounds > 0u {
        atomicMax(&most_rounds, rounds);
    }
    workgroupBarrier();

    // Break the ties, and write.
    for (var item = 0u; item < ITEMS; item++) { // unroll
        if starts[item] < TILE_KEYS {
            var place = places[item];
            if atomicLoad(&claims[place]) > 1u {
                place += equal_keys_before(item * WORKGROUP + thread, starts[item]);
            }
            store_pair(into_spare[item], first + place, own_keys[item], own_values[item]);
        }
    }
    if thread == 0u {
        tile_rounds[tile] = atomicLoad(&most_rounds);
    }
    // Mark the rounds that have work. Workgroups race here, but all who write a mark write the same.
    if thread < atomicLoad(&most_rounds) {
        tile_segments[ROUND_MARKS + thread] = 1u;
    }
}
