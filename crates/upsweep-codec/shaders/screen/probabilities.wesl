// The fixed probabilities of the range coder. The kernel's binding `probabilities` has a byte for each context.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import kernel::probabilities;

const PROBABILITY_WORDS = 289u;
// A range stays between these two.
const WHOLE = 0x1000000u;
const LEAST_RANGE = 0x10000u;

// Every decision waits for one, so they are kept in workgroup memory.
var<workgroup> probability_bytes: array<u32, PROBABILITY_WORDS>;

// Every thread must call it, with a workgroup barrier between it and the first decision.
fn load_probabilities() {
    for (var at = thread; at < PROBABILITY_WORDS; at += WORKGROUP) {
        probability_bytes[at] = probabilities[at];
    }
}

// The part of a range that stands for a 0.
fn range_of_zero(range: u32, context: u32) -> u32 {
    return (range >> 8u) * ((probability_bytes[context / 4u] >> (context % 4u * 8u)) & 0xffu);
}
