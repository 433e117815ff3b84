// Floats of 64 bits that were round until arithmetic disturbed their last bits. `noise.rs` is its twin, and says why.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import package::numbers::keys::is_float;
import package::numbers::model::all_agree;
import package::numbers::number::{WIDE, Number, is_less, minus, plus};
import package::numbers::sample::{PER_THREAD, distinct_key};

const LOW_BITS = 0xffffu;
const NEAR = 0x1000u;
const FEWEST_DISTURBED = 32u;

// `find_noise` sets it.
var<private> is_noisy: bool;

// Judges by the sample's distinct keys. Every thread must call it.
fn find_noise(distinct: u32) {
    // The round keys are counted in the low half of a word, and the disturbed ones among them in the high half.
    var own = 0u;
    for (var item = 0u; item < PER_THREAD; item++) {
        let at = item * WORKGROUP + thread;
        let low = distinct_key(at).x & LOW_BITS;
        own += select(0u, 1u + (u32(low != 0u) << 16u), at < distinct && ((low + NEAR) & LOW_BITS) < 2u * NEAR);
    }
    let counts = block_reduce(own);
    is_noisy = all_agree(is_float() && 4u * (counts & 0xffffu) >= 3u * distinct && (counts >> 16u) >= FEWEST_DISTURBED);
}

// Among noisy keys, the least that rounds as this one does.
fn denoised(key: Number) -> Number {
    let half_step = Number((LOW_BITS + 1u) / 2u, 0u);
    let least = plus(minus(select(key, half_step, is_less(key, half_step)), half_step) & ~Number(LOW_BITS, 0u), half_step);
    return select(key, least, WIDE && is_noisy);
}
