// Divides keys that are in the order of their buckets into shares of nearly equal size, one for each workgroup of
// `sort_buckets.wesl`. A share ends where a bucket does.
//
// Each workgroup finds one such end. Its threads probe evenly spaced places at once, so a search takes only three or
// four trips to memory.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::elements::keys::{Key, radix_key};
import package::elements::stored_keys::load_key;
import package::sort::buckets::{BUCKETED_LEN, SHARES, bucket_of, load_buckets};

@group(0) @binding(0) var<storage, read_write> keys: array<Key>;
@group(0) @binding(1) var<storage, read_write> bucket_state: array<u32>;

struct Params {
    groups: u32,
    keys_offset: u32,
    // The keys of a share, at least.
    min_share: u32,
}

var<workgroup> shared_len: u32;
// The last key that is known to be in the bucket.
var<workgroup> last_in_bucket: atomic<u32>;

fn end_of_bucket(start: u32, len: u32) -> u32 {
    _ = load_buckets();
    let bucket = bucket_of(radix_key(load_key(start)));
    var last = start;
    var stride = len - start;
    while stride > 1u {
        stride = (stride + WORKGROUP - 1u) / WORKGROUP;
        let probe = last + thread * stride;
        if probe < len && bucket_of(radix_key(load_key(probe))) == bucket {
            atomicMax(&last_in_bucket, probe);
        }
        last = workgroupUniformLoad(&last_in_bucket);
    }
    return last + 1u;
}

fn main(group: u32) {
    if thread == 0u {
        shared_len = bucket_state[BUCKETED_LEN];
        atomicStore(&last_in_bucket, 0u);
    }
    let len = workgroupUniformLoad(&shared_len);
    var end = min((group + 1u) * max((len + params.groups - 1u) / params.groups, params.min_share), len);
    if end < len {
        end = end_of_bucket(end - 1u, len);
    }
    if thread == 0u {
        bucket_state[SHARES + 1u + group] = end;
    }
}
