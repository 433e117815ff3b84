// Each thread writes a few bits of one sample's level, or of its square, as a float. `masked_sums.rs` says why.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::matching::wide_sums::entry_of;
import package::picture::Picture;

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> statistics: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> limbs: array<f32>;

struct Params {
    picture: Picture,
    groups: u32,
    input_offset: u32,
    tiles: u32,
    level_bits: u32,
    channel: u32,
    is_square: u32,
    // The limb's lowest bit, and its largest value.
    shift: u32,
    largest: u32,
}

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    if index < params.picture.width * params.picture.height {
        let entry = entry_of(vec2(index % params.picture.width, index / params.picture.width), params.channel);
        let words = select(vec2(entry.x, 0u), entry.zw, params.is_square != 0u);
        let shift = params.shift % 32u;
        let bits = select((words.x >> shift) | ((words.y << 1u) << (31u - shift)), words.y >> shift, params.shift >= 32u);
        // Centring the limb on 0 halves the largest sum, and with it the rounding error.
        limbs[index] = f32(bits & params.largest) - 0.5 * f32(params.largest);
    }
}
