// Privatised counters in workgroup memory, which the histogram, the sort and the rANS encoder share.
//
// There are COPIES of each of the kernel's COUNTERS, side by side, and neighbouring threads use different copies. With
// enough copies no two threads of a subgroup meet in a bank, whatever the samples are, so input that is all one value
// costs no more than any other. CHANNELS neighbouring threads may share a copy, since they count different channels.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import kernel::{CHANNELS, COPIES, COUNTERS, add_to_output};

var<workgroup> counters: array<atomic<u32>, COUNTERS * COPIES>;

// A barrier must come between this and `increment`, and between that and `flush_counters`.
fn clear_counters() {
    for (var at = thread; at < COUNTERS * COPIES; at += WORKGROUP) {
        atomicStore(&counters[at], 0u);
    }
}

fn increment(slot: u32) {
    increment_if(slot, true);
}

// Adding 0 costs less than a branch. The slot must exist either way.
fn increment_if(slot: u32, condition: bool) {
    atomicAdd(&counters[slot * COPIES + (thread / CHANNELS) % COPIES], u32(condition));
}

// Adds up the copies, and calls the kernel's `add_to_output(slot, count)` for each count that is not zero.
fn flush_counters() {
    for (var slot = thread; slot < COUNTERS; slot += WORKGROUP) {
        var sum = 0u;
        for (var copy = 0u; copy < COPIES; copy++) {
            sum += atomicLoad(&counters[slot * COPIES + (copy + slot) % COPIES]);
        }
        if sum != 0u {
            add_to_output(slot, sum);
        }
    }
}
