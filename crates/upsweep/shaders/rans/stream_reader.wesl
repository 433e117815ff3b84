// Gives each warp the states and the half words of one stream of a payload.
//
// A checksum is easily forged, so nothing in the payload is trusted. A stream is sound only if it ends with every state
// where the encoder began, and with no half word left over.

import upsweep_gpu::block::scan::temp_storage;
import upsweep_gpu::block::thread::thread;
import upsweep_gpu::block::warp::warp_ballot;
import package::compress::faults::{note_damage, payload, payload_word, payload_words};
import package::rans::step::{LANES, LOWEST_STATE, rank_in_ballot};
import kernel::coded;

// Where the half words that are not yet taken start and end, in `coded`.
var<private> first_half: u32;
var<private> end: u32;
var<private> touched: u32;

// Returns this lane's state. The stream starts at the word `start` of the payload.
fn open_stream(start: u32, halves: u32, exists: bool) -> u32 {
    let state = select(LOWEST_STATE, payload_word(start + thread % LANES), exists);
    note_damage(state < LOWEST_STATE || state >= 0x80000000u);
    first_half = 2u * (payload + min(start + LANES, payload_words));
    end = min(first_half + halves, 2u * (payload + payload_words));
    return state;
}

// This is false once a damaged stream has taken more than it had.
fn has_halves() -> bool {
    return i32(end) >= i32(first_half);
}

// WGSL has no prefetch, so this loads the next half words. The store keeps the load from being dropped.
fn prefetch_halves() {
    temp_storage[thread] = touched;
    touched = payload_word(end / 2u - payload - 8u * (thread % LANES + 9u));
}

// Gives a half word to each state that is too low. On NVIDIA a decoder is bound by the one unit that does shifts, masks
// and comparisons, so this multiplies where it can. `raised` is the word that has the wanted half, with that half moved
// to the top.
fn refill(state: u32, at_work: bool) -> u32 {
    let low = at_work & (state < LOWEST_STATE);
    let votes = warp_ballot(low);
    end -= countOneBits(votes);
    let half = end + rank_in_ballot(votes);
    let raised = coded[half / 2u] * (0x10000u - 0xffffu * half + 0x1fffeu * (half / 2u));
    return select(state, state * 0x10000u + (raised >> 16u), low);
}

fn close_stream(last_state: u32) {
    note_damage(last_state != LOWEST_STATE || end != first_half);
}
