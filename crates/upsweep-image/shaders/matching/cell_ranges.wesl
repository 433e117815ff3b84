// The first dispatch of template matching. Each workgroup finds the lowest and the highest sample of each channel in
// one square cell. Tiles overlap, so their statistics come from these cells and not from the picture again.

import upsweep_gpu::block::thread::{ITEMS, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::matching::statistics::{CELL, LARGEST};
import package::matching::sum_or_max::max_of_all;
import package::picture::{Picture, picture_size, pixel};
@publish import package::matching::sum_or_max::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
// The lows and then the highs of each cell.
@group(0) @binding(1) var<storage, read_write> ranges: array<vec4<f32>>;

struct Params {
    picture: Picture,
    groups: u32,
    input_offset: u32,
}

// Anything but a number within LARGEST becomes twice that, so that it shows in the maximum. It compares bits, since a
// compiler may assume that there is no NaN.
fn checked(channels: vec4<f32>) -> vec4<f32> {
    let is_sound = (bitcast<vec4<u32>>(channels) & vec4(0x7fffffffu)) <= vec4(bitcast<u32>(f32(LARGEST)));
    return select(vec4(2.0 * LARGEST), channels, is_sound);
}

fn main(group: u32) {
    let across = (params.picture.width + CELL - 1u) / CELL;
    let corner = vec2(group % across, group / across) * CELL;
    var low = vec4(3e38);
    var high = vec4(-3e38);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let index = item * WORKGROUP + thread;
        let place = min(corner + vec2(index % CELL, index / CELL), picture_size() - 1u);
        let channels = checked(pixel(place.y * params.picture.width + place.x));
        low = min(low, channels);
        high = max(high, channels);
    }
    low = -max_of_all(-low);
    high = max_of_all(high);
    if thread == 0u {
        ranges[2u * group] = low;
        ranges[2u * group + 1u] = high;
    }
}
