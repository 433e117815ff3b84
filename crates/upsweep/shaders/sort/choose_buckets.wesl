// One workgroup sorts a random sample of the keys, lays the buckets of `buckets.wesl` over its range, and decides
// whether they would be small enough.
//
// The sample is too thin to show the size of any one bucket. But the number of pairs of samples that share a bucket
// tells how many keys the average key shares its bucket with, as in the birthday problem. A wrong guess costs only
// time.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{ITEMS, TILE, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::keys::{WIDE_KEYS, Key, key_from, radix_key, subtract_keys};
import package::elements::stored_keys::load_key;
import package::sort::buckets::{
    BUCKETED_LEN, BUCKET_BITS, LOWEST, SEED, SHIFT, SPAN, UNBUCKETED_LEN, Buckets, bucket_of, buckets,
};
import package::sort::distribution::{
    key_in_slot, keys_moved_to_ranks, rank_by_distribution, set_one_segment, slot_of,
};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> keys: array<Key>;
@group(0) @binding(1) var<storage, read_write> bucket_state: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    keys_offset: u32,
    // No shorter input is sorted by buckets. It is at least TILE.
    min_len: u32,
    // The keys that the last pass sorts at once.
    max_bucket: u32,
    // For tests: whether buckets are used whatever the sample shows.
    is_forced: u32,
}

// If the average key has this many equals, a sweep for every digit is as fast.
const MANY_EQUALS = 32u;

var<workgroup> shared_len: u32;

// The output function of O'Neill's PCG.
fn hash(word: u32) -> u32 {
    let state = word * 747796405u + 2891336453u;
    let mixed = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (mixed >> 22u) ^ mixed;
}

// Takes a key from each of TILE equal parts of the input, and leaves them sorted in workgroup memory.
fn sort_sample(len: u32) {
    let seed = hash(bucket_state[SEED]);
    let part = len / TILE;
    var sample: array<Key, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        sample[item] = radix_key(load_key(slot_of(item) * part + hash(seed + slot_of(item)) % part));
    }
    set_one_segment(TILE);
    rank_by_distribution(sample, TILE, false);
    _ = keys_moved_to_ranks(sample);
}

fn bit_length(key: Key) -> u32 {
    let words = 32u - countLeadingZeros(vec2<u32>(key));
    return select(words.x, 32u + words.y, WIDE_KEYS && words.y > 0u);
}

// A key with so many low bits set.
fn low_bits(bits: u32) -> Key {
    return key_from(insertBits(0u, ~0u, 0u, min(bits, 32u)), insertBits(0u, ~0u, 0u, max(bits, 32u) - 32u));
}

// The narrowest buckets that span two keys. Some keys lie outside the sample's range, so spare room goes to both sides.
// But if the keys share their high bits, they probably all do.
fn buckets_spanning(low: Key, high: Key) -> Buckets {
    let range = subtract_keys(high, low);
    let bits = max(bit_length(range), BUCKET_BITS);
    let span = low_bits(bits);
    let spare = vec2<u32>(span ^ range);
    let half_spare = key_from((spare.x >> 1u) | select(0u, spare.y << 31u, WIDE_KEYS), spare.y >> 1u);
    let lowest = select(subtract_keys(low, half_spare), low & ~span, bit_length(low ^ high) <= bits);
    return Buckets(bits - BUCKET_BITS, lowest, span);
}

// How many of the samples after this one are in its bucket, up to `most`.
fn later_in_bucket(slot: u32, most: u32) -> u32 {
    let bucket = bucket_of(key_in_slot(slot));
    var next = slot + 1u;
    while next < min(slot + most + 1u, TILE) && bucket_of(key_in_slot(next)) == bucket {
        next++;
    }
    return next - slot - 1u;
}

// Whether the average key's bucket is small enough, and no bucket is clearly far too large.
fn are_buckets_small(len: u32) -> bool {
    // The samples that a bucket of `max_bucket` keys has on average, and more than it has by any likely chance.
    let usual = f32(params.max_bucket) * f32(TILE) / f32(len);
    let too_many = u32(usual + 4.0 * sqrt(usual)) + 4u;
    let most_pairs = u32(0.48 * usual * f32(TILE));
    // Keys that have many equals crowd the bins of the last pass, so a pair of equal samples counts for much more.
    let equal_weight = min(params.max_bucket / MANY_EQUALS, most_pairs / 4u);
    var pairs = 0u;
    for (var item = 0u; item < ITEMS; item++) {
        let slot = slot_of(item);
        let later = later_in_bucket(slot, too_many);
        pairs += select(later, most_pairs + 1u, later == too_many);
        if later > 0u && all(key_in_slot(slot + 1u) == key_in_slot(slot)) {
            pairs += equal_weight;
        }
    }
    return block_reduce(min(pairs, most_pairs + 1u)) <= most_pairs;
}

fn store_key(at: u32, key: Key) {
    bucket_state[at] = vec2<u32>(key).x;
    bucket_state[at + 1u] = vec2<u32>(key).y;
}

fn main(group: u32) {
    if thread == 0u {
        shared_len = input_length();
    }
    let len = workgroupUniformLoad(&shared_len);
    var is_bucketed = false;
    if len >= params.min_len {
        sort_sample(len);
        buckets = buckets_spanning(key_in_slot(0u), key_in_slot(TILE - 1u));
        is_bucketed = are_buckets_small(len) | (params.is_forced != 0u);
    }
    if !is_bucketed {
        buckets = Buckets(0u, Key(0u), ~Key(0u));
    }
    storageBarrier();
    if thread == 0u {
        bucket_state[BUCKETED_LEN] = select(0u, len, is_bucketed);
        bucket_state[UNBUCKETED_LEN] = select(len, 0u, is_bucketed);
        bucket_state[SEED] += 1u;
        bucket_state[SHIFT] = buckets.shift;
        store_key(LOWEST, buckets.lowest);
        store_key(SPAN, buckets.span);
    }
}
