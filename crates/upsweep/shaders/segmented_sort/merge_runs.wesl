// One round of the segmented sort's merging.
//
// Each key of a segment that is still in pieces finds its new place by itself: its place in its own piece, plus a
// binary search in each of the pieces that it is merged with. The host cannot know the segments' sizes, so it
// dispatches every round that the longest possible one needs. A round with no work returns at once, and others skip the
// finished tiles.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::elements::keys::{Key, is_below, radix_key};
import package::elements::payload::{WITH_VALUES, Payload};
import package::elements::stored_keys::{SortedKey, load_sorted_key};
import package::segmented_sort::runs::{RUN, TILE_KEYS, WAY_BITS, rounds_for, segment_bounds, store_pair};
import package::segments::search::{ROUND_MARKS, element_count};

@group(0) @binding(0) var<storage, read_write> sorted_keys: array<SortedKey>;
@group(0) @binding(1) var<storage, read_write> sorted_values: array<Payload>;
@group(0) @binding(2) var<storage, read_write> spare_keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> spare_values: array<Payload>;
@group(0) @binding(4) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> tile_segments: array<u32>;
@group(0) @binding(6) var<storage, read_write> tile_rounds: array<u32>;

struct Params {
    groups: u32,
    sorted_keys_offset: u32,
    sorted_values_offset: u32,
    offsets_offset: u32,
    round: u32,
}

const WAYS = 1u << WAY_BITS;

fn key_at(in_spare: bool, index: u32) -> Key {
    if in_spare {
        return spare_keys[index];
    }
    return load_sorted_key(index);
}

// How many keys of a sorted piece go before this radix key. Those of an earlier piece win ties, so the sort is stable.
fn keys_before(own: Key, start: u32, end: u32, is_earlier: bool, in_spare: bool) -> u32 {
    var low = start;
    var high = end;
    while low < high {
        let middle = (low + high) / 2u;
        let other = radix_key(key_at(in_spare, middle));
        let is_passed = select(is_below(other, own), !is_below(own, other), is_earlier);
        low = select(low, middle + 1u, is_passed);
        high = select(middle, high, is_passed);
    }
    return low - start;
}

fn merge_key(index: u32, bounds: vec2<u32>, in_spare: bool) {
    let key = key_at(in_spare, index);
    var value = Payload();
    if WITH_VALUES && in_spare {
        value = spare_values[index];
    } else if WITH_VALUES {
        value = sorted_values[params.sorted_values_offset + index];
    }

    let piece_bits = countTrailingZeros(RUN) + WAY_BITS * params.round;
    let piece = ((index - bounds.x) >> piece_bits) % WAYS;
    var place = index - (piece << piece_bits);
    let first = place - ((index - bounds.x) & ((1u << piece_bits) - 1u));
    for (var way = 1u; way < WAYS; way++) {
        let start = min(first + ((piece ^ way) << piece_bits), bounds.y);
        let end = min(start + (1u << piece_bits), bounds.y);
        place += keys_before(radix_key(key), start, end, (piece ^ way) < piece, in_spare);
    }
    store_pair(!in_spare, place, key, value);
}

fn main(group: u32) {
    if tile_segments[ROUND_MARKS + params.round] == 0u {
        return;
    }
    for (var tile = group; tile * TILE_KEYS < element_count(); tile += params.groups) {
        let end = select(0u, min((tile + 1u) * TILE_KEYS, element_count()), tile_rounds[tile] > params.round);
        for (var index = tile * TILE_KEYS + thread; index < end; index += WORKGROUP) {
            let bounds = segment_bounds(index, tile);
            let rounds = rounds_for(bounds.y - bounds.x);
            if params.round < rounds {
                merge_key(index, bounds, (rounds - params.round) % 2u == 1u);
            }
        }
    }
}
