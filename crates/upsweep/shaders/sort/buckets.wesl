// How a long sort cuts its keys into 65,536 buckets of equal width, and whether it does.
//
// If the keys are spread widely enough, two sweeps by the bucket's number bring each key into its bucket, and a bucket
// fits a tile. One more pass then finishes the sort, however wide the keys are. Stehle and Jacobsen, "A Memory
// Bandwidth-Efficient Hybrid Radix Sort on GPUs" (2017), also finish in workgroup memory. If the keys are not spread
// so, the sweeps go through all their digits, and the kernels for buckets find nothing to do.
//
// `choose_buckets.wesl` decides, and writes these words of the kernel's binding `bucket_state`.

import package::elements::keys::{Key, bits_from, is_below, key_from, subtract_keys};
import kernel::bucket_state;

// Whether this plan ever sorts by buckets.
const BUCKETS: bool = constants::BUCKETS;
const BUCKET_BITS = 16u;

// The length of the input if it is sorted by buckets, and otherwise 0.
const BUCKETED_LEN = 0u;
// The opposite.
const UNBUCKETED_LEN = 1u;
// It changes with each sort, and decides which keys are sampled.
const SEED = 2u;
// The members of `Buckets`. Each key takes two words.
const SHIFT = 3u;
const LOWEST = 4u;
const SPAN = 6u;
// From here on, `split_buckets.wesl` writes where each workgroup of the last pass starts.
const SHARES = 8u;

struct Buckets {
    // The base-2 logarithm of a bucket's width.
    shift: u32,
    // The buckets hold the radix keys from `lowest` to `lowest + span`. Any other goes to the nearest bucket.
    lowest: Key,
    span: Key,
}

var<private> buckets: Buckets;

fn key_in_state(at: u32) -> Key {
    return key_from(bucket_state[at], bucket_state[at + 1u]);
}

// Sets `buckets`, and returns whether the keys are sorted by them. If not, `offset_in_buckets` changes no key.
@if(BUCKETS)
fn load_buckets() -> bool {
    buckets = Buckets(bucket_state[SHIFT], key_in_state(LOWEST), key_in_state(SPAN));
    return bucket_state[BUCKETED_LEN] > 0u;
}

@if(!BUCKETS)
fn load_buckets() -> bool {
    return false;
}

// How far a radix key lies above the lowest.
@if(BUCKETS && !WIDE_KEYS)
fn offset_in_buckets(radix_key: Key) -> Key {
    return min(max(radix_key, buckets.lowest) - buckets.lowest, buckets.span);
}

@if(BUCKETS && WIDE_KEYS)
fn offset_in_buckets(radix_key: Key) -> Key {
    let offset = subtract_keys(radix_key, buckets.lowest);
    let capped = select(offset, buckets.span, is_below(buckets.span, offset));
    return select(capped, Key(0u), is_below(radix_key, buckets.lowest));
}

@if(!BUCKETS)
fn offset_in_buckets(radix_key: Key) -> Key {
    return radix_key;
}

fn bucket_of(radix_key: Key) -> u32 {
    return bits_from(offset_in_buckets(radix_key), buckets.shift);
}
