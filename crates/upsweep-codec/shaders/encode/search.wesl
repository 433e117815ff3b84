// Rate control. One workgroup adds up the packets of a round, and one thread picks the next round's step. `Search` in
// `rate.rs` is its twin.
//
// A frame's size is nearly a power of its step, so this is the secant method on their logarithms, kept inside the
// bracket of steps that are known to be too fine and to fit. It works in integers, so that the CPU picks the same
// steps.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{DONE, EMPTY, FINEST, Band};
import package::encode::rate_control::open_round;

@group(0) @binding(0) var<storage, read_write> lengths: array<u32>;
// The next step, the two ends of the bracket, and the logarithms of the last step and of its size.
@group(0) @binding(1) var<storage, read_write> search: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    step: u32,
    round: u32,
    // The most words that the frame may have.
    cap: u32,
}

const ROUNDS = 12u;

var<workgroup> total: atomic<u32>;

// A base-2 logarithm in 256ths, which is linear between powers of two. `power` is its inverse.
fn logarithm(value: u32) -> i32 {
    let whole = firstLeadingBit(value);
    return i32(256u * whole + ((value << (31u - whole)) >> 23u) - 256u);
}

fn power(log: i32) -> u32 {
    return ((256u + u32(log) % 256u) << (u32(log) / 256u)) >> 8u;
}

fn next_step(step: u32, words: u32) -> u32 {
    let cap = params.cap;
    let is_first = params.round == 0u;
    let too_fine = select(select(search[1], FINEST - 1u, is_first), step, words > cap);
    let fitting = select(select(search[2], EMPTY, is_first), step, words <= cap);
    let is_last = fitting - too_fine <= 1u || params.round + 2u >= ROUNDS;
    if words <= cap && (is_last || words >= cap - cap / 24u) {
        return DONE;
    }
    let tried = vec2(logarithm(step), logarithm(words));
    var slope = vec2(tried.x - i32(search[3]), i32(search[4]) - tried.y);
    slope = select(select(vec2(4, 1), slope, slope.x * slope.y > 0), vec2(5, 4), is_first);
    search[1] = too_fine;
    search[2] = fitting;
    search[3] = u32(tried.x);
    search[4] = u32(tried.y);
    if is_last {
        return fitting;
    }
    let change = clamp((tried.y - logarithm(cap - cap / 48u)) * slope.x / slope.y, -4 * 256, 4 * 256);
    var guess = power(clamp(tried.x + change, 0, 16 * 256));
    if too_fine >= FINEST && fitting < EMPTY && (guess < too_fine || guess > fitting) {
        guess = power((logarithm(too_fine) + logarithm(fitting)) / 2);
    }
    return clamp(guess, too_fine + 1u, fitting - 1u);
}

fn main(group: u32) {
    if thread == 0u {
        atomicStore(&total, params.band.packets);
    }
    let step = open_round();
    if step == DONE {
        return;
    }
    workgroupBarrier();
    var words = 0u;
    for (var packet = thread; packet < params.band.packets; packet += WORKGROUP) {
        words += lengths[packet];
    }
    atomicAdd(&total, words);
    workgroupBarrier();
    if thread == 0u {
        search[0] = next_step(step, atomicLoad(&total));
    }
}
