// Each thread copies one pixel as floats. A pixel with an outlier gets the lowest value of all, by which the
// summed-area tables recognise it.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::picture::{Picture, pixel};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> usual: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> output: array<f32>;

struct Params {
    picture: Picture,
    groups: u32,
    input_offset: u32,
}

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    if index < params.picture.width * params.picture.height {
        let own = pixel(index);
        let kept = select(usual[0], own, all(own > usual[0]) && all(own < usual[1]));
        for (var channel = 0u; channel < params.picture.channels; channel++) {
            output[index * params.picture.channels + channel] = kept[channel];
        }
    }
}
