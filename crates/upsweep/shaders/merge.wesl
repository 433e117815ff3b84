// Merges two sorted sequences, stably: of equal keys, those of the left go first.
//
// Each thread owns ITEMS neighbouring places of the output. A binary search along that diagonal tells it where they
// start on both sides, and it merges serially from there, so all threads have the same work.
// Odeh, Green, Mwassi, Shmueli and Birk, "Merge Path" (2012).

import upsweep_gpu::block::thread::{ITEMS, TILE, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{LengthPair, first_length, second_length};
import package::elements::keys::{Key, is_below, radix_key};

@group(0) @binding(0) var<storage, read_write> left: array<Key>;
@group(0) @binding(1) var<storage, read_write> right: array<Key>;
@group(0) @binding(2) var<storage, read_write> merged: array<Key>;
@group(0) @binding(3) var<storage, read_write> left_values: array<u32>;
@group(0) @binding(4) var<storage, read_write> right_values: array<u32>;
@group(0) @binding(5) var<storage, read_write> merged_values: array<u32>;

struct Params {
    lengths: LengthPair,
    groups: u32,
    left_offset: u32,
    right_offset: u32,
    merged_offset: u32,
    left_values_offset: u32,
    right_values_offset: u32,
    merged_values_offset: u32,
    // The words of a value, or 0 if there are none.
    value_words: u32,
}

fn left_key(index: u32) -> Key {
    return left[params.left_offset + index];
}

fn right_key(index: u32) -> Key {
    return right[params.right_offset + index];
}

// How many of the first `count` merged keys come from the left.
fn taken_from_left(count: u32, lens: vec2<u32>) -> u32 {
    var low = max(count, lens.y) - lens.y;
    var high = min(count, lens.x);
    while low < high {
        let middle = (low + high) / 2u;
        let right_is_first = is_below(radix_key(right_key(count - 1u - middle)), radix_key(left_key(middle)));
        low = select(middle + 1u, low, right_is_first);
        high = select(high, middle, right_is_first);
    }
    return low;
}

fn main(group: u32) {
    let lens = vec2(first_length(), second_length());
    let first = min(group * TILE + thread * ITEMS, lens.x + lens.y);
    let from_left = taken_from_left(first, lens);
    var next = vec2(from_left, first - from_left);
    for (var at = first; at < min(first + ITEMS, lens.x + lens.y); at++) {
        // A side that has run out reads its last key again.
        let heads = min(next, max(lens, vec2(1u)) - 1u);
        let a = left_key(heads.x);
        let b = right_key(heads.y);
        let takes_right = next.x >= lens.x || (next.y < lens.y && is_below(radix_key(b), radix_key(a)));
        merged[params.merged_offset + at] = select(a, b, takes_right);
        for (var word = 0u; word < params.value_words; word++) {
            let places = vec2(params.left_values_offset, params.right_values_offset) + heads * params.value_words
                + word;
            let value = select(left_values[places.x], right_values[places.y], takes_right);
            merged_values[params.merged_values_offset + at * params.value_words + word] = value;
        }
        next += select(vec2(1u, 0u), vec2(0u, 1u), takes_right);
    }
}
