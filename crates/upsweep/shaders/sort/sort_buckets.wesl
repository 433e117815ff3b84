// The last pass of a sort by buckets. Each workgroup goes through its share of the keys, and sorts as many whole
// buckets at a time as fit a tile, in place.
//
// The sample makes a bucket that does not fit a tile unlikely, but not impossible. The workgroup sorts such a bucket a
// tile at a time, and then merges the tiles by itself.

import upsweep_gpu::block::thread::{ITEMS, TILE, thread};
import package::elements::keys::{Key, radix_key};
import package::elements::payload::Payload;
import package::elements::stored_keys::{SortedKey, load_sorted_key};
import package::sort::buckets::{BUCKET_BITS, SHARES, bucket_of, load_buckets};
import package::sort::distribution::{rank_by_distribution, set_one_segment};
import package::sort::merge_tile::{merge_tile, runs_around};
import package::sort::pairs::{contiguous, load_keys, load_values, store_at_ranks};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> sorted_keys: array<SortedKey>;
@group(0) @binding(1) var<storage, read_write> sorted_values: array<Payload>;
@group(0) @binding(2) var<storage, read_write> spare_keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> spare_values: array<Payload>;
@group(0) @binding(4) var<storage, read_write> bucket_state: array<u32>;

struct Params {
    groups: u32,
    sorted_keys_offset: u32,
    sorted_values_offset: u32,
}

var<workgroup> share: vec2<u32>;
// The keys that have been counted for all tiles so far.
var<workgroup> counted: atomic<u32>;

fn compared_key(key: Key) -> Key {
    return radix_key(key);
}

// How many of the keys from `first` on are sorted together. It is TILE + 1 if the first bucket reaches past the tile.
fn count_keys(radix_keys: array<Key, ITEMS>, first: u32, end: u32, is_in_long_bucket: bool) -> u32 {
    let first_bucket = bucket_of(radix_key(load_sorted_key(first)));
    let key_after = load_sorted_key(min(first + TILE, end - 1u));
    let bucket_after = select(1u << BUCKET_BITS, bucket_of(radix_key(key_after)), first + TILE < end);
    let limit = select(max(bucket_after, first_bucket + 1u), first_bucket + 1u, is_in_long_bucket);
    var count = u32(thread == 0u && bucket_after < limit);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        count += u32(bucket_of(radix_keys[item]) < limit);
    }
    atomicAdd(&counted, count);
    let total = workgroupUniformLoad(&counted);
    if thread == 0u {
        atomicStore(&counted, 0u);
    }
    // The slots past the end repeat the last key.
    return min(total, end - first);
}

// The sorted tiles start on the spare side. If the last round ends there too, one more copies them back.
fn merge_long_bucket(start: u32, end: u32) {
    var in_spare = true;
    for (var width = TILE; width < end - start || in_spare; width *= 2u) {
        storageBarrier();
        for (var first = start; first < end; first += TILE) {
            merge_tile(runs_around(first, start, end, width, in_spare), first, min(TILE, end - first));
        }
        in_spare = !in_spare;
    }
}

fn main(group: u32) {
    if thread == 0u {
        share = vec2(bucket_state[SHARES + group], bucket_state[SHARES + group + 1u]);
        atomicStore(&counted, 0u);
    }
    _ = load_buckets();
    let own = workgroupUniformLoad(&share);
    // The keys before this one are in their final places.
    var finished = own.x;
    var first = own.x;
    while first < own.y {
        let keys = load_keys(contiguous(first, own.y - first));
        var radix_keys: array<Key, ITEMS>;
        for (var item = 0u; item < ITEMS; item++) { // unroll
            radix_keys[item] = radix_key(keys[item]);
        }
        let wanted = count_keys(radix_keys, first, own.y, finished < first);
        let count = clamp(wanted, 1u, TILE);
        let is_long = wanted > TILE || finished < first;
        set_one_segment(count);
        rank_by_distribution(radix_keys, count, true);
        store_at_ranks(keys, load_values(contiguous(first, count)), is_long, first, count);
        first += count;
        if wanted <= TILE {
            if is_long {
                merge_long_bucket(finished, first);
            }
            finished = first;
        }
    }
}
