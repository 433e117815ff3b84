// Prepares a picture for registration. It is made grey, reduced if it is larger than a transform, and filtered by a
// Laplacian, which takes out the slow changes in brightness that would swamp the detail. Each thread makes one pixel.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::picture::{Picture, picture_size, pixel};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> sharp: array<f32>;

struct Params {
    picture: Picture,
    groups: u32,
    input_offset: u32,
    // The size of the box of pixels that becomes one.
    step_x: u32,
    step_y: u32,
}

fn steps() -> vec2<u32> {
    return vec2(params.step_x, params.step_y);
}

fn mean_of_box(place: vec2<u32>) -> f32 {
    var sum = vec4(0.0);
    for (var index = 0u; index < params.step_x * params.step_y; index++) {
        let own = place * steps() + vec2(index % params.step_x, index / params.step_x);
        sum += pixel(own.y * params.picture.width + own.x);
    }
    return dot(sum, vec4(1.0)) / f32(params.step_x * params.step_y);
}

fn main(group: u32) {
    let size = picture_size() / steps();
    let index = group * WORKGROUP + thread;
    if index >= size.x * size.y {
        return;
    }
    let place = vec2(index % size.x, index / size.x);
    let before = max(place, vec2(1u)) - 1u;
    let after = min(place + 1u, size - 1u);
    let across = vec2(mean_of_box(vec2(before.x, place.y)), mean_of_box(vec2(after.x, place.y)));
    let down = vec2(mean_of_box(vec2(place.x, before.y)), mean_of_box(vec2(place.x, after.y)));
    sharp[index] = dot(mean_of_box(place) - vec4(across, down), vec4(1.0));
}
