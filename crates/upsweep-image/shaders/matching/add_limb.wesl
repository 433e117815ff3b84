// Each thread rounds one window's sum of a limb to the integer that it is, and adds that to the window's wide sums.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::matching::wide_sums::{Value, combine};

@group(0) @binding(0) var<storage, read_write> limb_sums: array<f32>;
// For each channel, an entry for each place.
@group(0) @binding(1) var<storage, read_write> masked_sums: array<Value>;

struct Params {
    groups: u32,
    places: u32,
    channel: u32,
    is_square: u32,
    shift: u32,
    // What centring the limbs took from each sum.
    bias: f32,
}

fn main(group: u32) {
    let place = group * WORKGROUP + thread;
    if place < params.places {
        let sum = u32(limb_sums[place] + params.bias + 0.5);
        let shift = params.shift % 32u;
        let words = select(vec2(sum << shift, (sum >> 1u) >> (31u - shift)), vec2(0u, sum << shift), params.shift >= 32u);
        let at = params.channel * params.places + place;
        let so_far = select(masked_sums[at], Value(), params.is_square + params.shift == 0u);
        masked_sums[at] = combine(so_far, select(Value(words, 0u, 0u), Value(0u, 0u, words), params.is_square != 0u));
    }
}
