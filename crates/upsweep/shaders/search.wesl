// Lower and upper bounds. Each thread finds the place of one query among the sorted keys, by a binary search.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{LengthPair, first_length, second_length};
import package::elements::keys::{Key, is_below, key_from, radix_key};

@group(0) @binding(0) var<storage, read_write> keys: array<Key>;
@group(0) @binding(1) var<storage, read_write> queries: array<Key>;
@group(0) @binding(2) var<storage, read_write> places: array<u32>;

struct Params {
    // The number of queries, and the number of keys.
    lengths: LengthPair,
    groups: u32,
    keys_offset: u32,
    queries_offset: u32,
    places_offset: u32,
    // Whether keys that equal the query come before it, which gives the upper bound.
    counts_equals: u32,
    // Whether each query is its own index, and is not read. It is then a number of `bits` bits from `first_bit` up.
    makes_queries: u32,
    first_bit: u32,
    bits: u32,
}

fn keys_before(query: Key) -> u32 {
    var low = 0u;
    var high = second_length();
    while low < high {
        let middle = (low + high) / 2u;
        let other = radix_key(keys[params.keys_offset + middle]);
        let is_passed = select(is_below(other, query), !is_below(query, other), params.counts_equals != 0u);
        low = select(low, middle + 1u, is_passed);
        high = select(middle, high, is_passed);
    }
    return low;
}

fn place_of(index: u32) -> u32 {
    if params.makes_queries == 0u {
        return keys_before(radix_key(queries[params.queries_offset + index]));
    }
    if params.bits < 32u && (index >> params.bits) > 0u {
        return second_length();
    }
    let shift = params.first_bit % 32u;
    let shifted = vec2(index << shift, (index >> 1u) >> (31u - shift));
    let words = select(vec2(0u, shifted.x), shifted, params.first_bit < 32u);
    return keys_before(key_from(words.x, words.y));
}

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    if index < first_length() {
        places[params.places_offset + index] = place_of(index);
    }
}
