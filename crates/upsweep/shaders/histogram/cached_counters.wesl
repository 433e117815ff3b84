// The functions of `counters.wesl`, for more bins than workgroup memory holds.
//
// The COUNTERS are a direct-mapped cache with no eviction. The first slot to ask for a counter keeps it, and other
// slots go straight to global atomics. A busy slot asks early, so it is the ones that would contend that stay local.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import kernel::{COUNTERS, add_to_output};

// One more than the slot that each counter belongs to, or 0.
var<workgroup> tags: array<atomic<u32>, COUNTERS>;
var<workgroup> cached: array<atomic<u32>, COUNTERS>;

fn clear_counters() {
    for (var at = thread; at < COUNTERS; at += WORKGROUP) {
        atomicStore(&tags[at], 0u);
        atomicStore(&cached[at], 0u);
    }
}

fn increment(slot: u32) {
    // The high bits are mixed in, so that slots a power of two apart do not collide.
    let at = (slot + slot / COUNTERS) % COUNTERS;
    if atomicLoad(&tags[at]) == 0u {
        atomicCompareExchangeWeak(&tags[at], 0u, slot + 1u);
    }
    if atomicLoad(&tags[at]) == slot + 1u {
        atomicAdd(&cached[at], 1u);
    } else {
        add_to_output(slot, 1u);
    }
}

fn flush_counters() {
    for (var at = thread; at < COUNTERS; at += WORKGROUP) {
        let sum = atomicLoad(&cached[at]);
        if sum != 0u {
            add_to_output(atomicLoad(&tags[at]) - 1u, sum);
        }
    }
}
