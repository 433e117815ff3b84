// Lower and upper bounds. Each thread finds the place of one query among the sorted keys, by a binary search.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{LengthPair, first_length, second_length};
import package::elements::keys::{Key, is_below, radix_key};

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

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    if index < first_length() {
        places[params.places_offset + index] = keys_before(radix_key(queries[params.queries_offset + index]));
    }
}
