// Reduces a plane to exactly a half or a quarter, in one pass. Each thread makes four samples, each the mean of a
// square of old pixels. A pixel must have 1, 2 or 4 values, so that whole ones fit a vector.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::resize::samples::{LANES, Part, load_values, open_input, store_samples, unweighted};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> alpha: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<atomic<u32>>;

struct Params {
    part: Part,
    groups: u32,
    input_offset: u32,
    alpha_offset: u32,
    output_offset: u32,
}

// The side of the square: 2 or 4.
const SIDE: u32 = constants::SIDE;

// Adds each pair of neighbouring pixels among eight values.
fn paired(a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
    if LANES == 1u {
        return vec4(a.xz + a.yw, b.xz + b.yw);
    }
    return select(a + b, vec4(a.xy + a.zw, b.xy + b.zw), LANES == 2u);
}

fn main(group: u32) {
    let vectors = (params.part.new_samples + 3u) / 4u;
    let index = group * WORKGROUP + thread;
    let place = vec2(index % vectors, index / vectors);
    if place.y >= params.part.new_rows {
        return;
    }
    open_input();
    var sums = array<vec4<f32>, 4>();
    for (var row = 0u; row < SIDE; row++) { // unroll
        for (var column = 0u; column < SIDE; column++) { // unroll
            sums[column] += load_values(
                min(place.x * SIDE + column, params.part.vectors - 1u), params.part.first_row + place.y * SIDE + row,
            );
        }
    }
    let pairs = paired(sums[0], sums[1]);
    let squares = select(pairs, paired(pairs, paired(sums[2], sums[3])), SIDE == 4u);
    store_samples(place.x, place.y, unweighted(squares / f32(SIDE * SIDE)));
}
