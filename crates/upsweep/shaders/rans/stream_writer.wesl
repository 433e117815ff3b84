// Codes symbols and raw bits into a stream for each warp, in the kernel's binding `coded`.
//
// An encoder first counts its symbols with `histogram/counters.wesl`, for which the kernel publishes the names below.
// The counters' memory then becomes a ring for each warp. Half words collect there until the warp can write a whole row
// of them at once.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::block::warp::{warp_ballot, warp_barrier};
import package::histogram::counters::counters;
import package::rans::step::{LANES, EncoderSymbol, encode_step, is_full, rank_in_ballot};
import package::rans::streams::SYMBOLS;
import kernel::coded;

const COUNTERS = SYMBOLS;
const COPIES = 8u;
const CHANNELS = 1u;

// There are as many counters as threads, so each thread is given the count of its own symbol.
var<private> own_count: u32;

fn add_to_output(slot: u32, amount: u32) {
    own_count = amount;
}

// A lane may give six half words between two flushes.
const RING = COUNTERS * COPIES / (WORKGROUP / LANES);

var<workgroup> symbols: array<EncoderSymbol, SYMBOLS>;
// How many half words each finished stream has.
var<workgroup> stream_halves: array<u32, WORKGROUP / LANES>;

// How many half words this warp has given, and how many of those have left the ring.
var<private> halves: u32;
var<private> flushed: u32;

fn in_ring(half: u32) -> u32 {
    return (thread % WORKGROUP / LANES * RING) | (half % RING);
}

fn pair_in_ring(half: u32) -> u32 {
    return (atomicLoad(&counters[in_ring(half)]) & 0xffffu) | (atomicLoad(&counters[in_ring(half) + 1u]) << 16u);
}

// Takes the low 16 bits from each state that is full.
fn give_half(state: u32, full: bool) -> u32 {
    let votes = warp_ballot(full);
    // Lanes with nothing to give write to a place that has been flushed, which costs less than a branch.
    atomicStore(&counters[in_ring(select(flushed - 1u, halves + rank_in_ballot(votes), full))], state);
    halves += countOneBits(votes);
    return select(state, state >> 16u, full);
}

// A warp that is not `at_work` gives nothing, and its result means nothing.
fn push_symbol(state: u32, symbol: EncoderSymbol, at_work: bool) -> u32 {
    return encode_step(give_half(state, at_work & is_full(state, symbol)), symbol);
}

// Puts `raw` into the state uncoded. It must be below 2^bits, and `bits` must be at most 15.
fn push_raw(state: u32, raw: u32, bits: u32) -> u32 {
    return give_half(state, state >= (0x80000000u >> bits)) * (1u << bits) + raw;
}

// `start` is the word of `coded` at which this warp's stream is staged.
fn flush_stream(start: u32) {
    let lane = thread % LANES;
    warp_barrier(LANES);
    for (; halves - flushed >= 2u * LANES; flushed += 2u * LANES) {
        coded[start + LANES + flushed / 2u + lane] = pair_in_ring(flushed + 2u * lane);
    }
    warp_barrier(LANES);
}

// Call this after the last flush. The warp can then begin another stream.
fn finish_stream(start: u32, state: u32, exists: bool) {
    let lane = thread % LANES;
    let half = flushed + 2u * lane;
    if half < halves {
        coded[start + LANES + half / 2u] = pair_in_ring(half) & select(0xffffu, 0xffffffffu, half + 1u < halves);
    }
    if exists {
        coded[start + lane] = state;
    }
    if lane == 0u {
        stream_halves[thread / LANES] = halves;
    }
    halves = 0u;
    flushed = 0u;
}
