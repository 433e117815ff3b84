// Reads the picture in the kernel's binding `input`, which is bound as bytes. Its type and its size are in the kernel's
// `Params`, as `picture`, so one compiled kernel serves every picture.

import upsweep_gpu::util::dispatch::params;
import kernel::input;

struct Picture {
    @align(16) width: u32,
    height: u32,
    channels: u32,
    // The size of a sample: 1 or 2 for integers, and 4 for floats.
    bytes: u32,
}

fn sample_bits(index: u32) -> u32 {
    let byte = params.input_offset + index * params.picture.bytes;
    return (input[byte / 4u] >> (byte % 4u * 8u)) & (0xffffffffu >> (32u - 8u * params.picture.bytes));
}

fn sample(index: u32) -> f32 {
    let bits = sample_bits(index);
    return select(f32(bits), bitcast<f32>(bits), params.picture.bytes == 4u);
}

// All channels of a pixel. Those that the picture lacks are 0.
fn pixel(index: u32) -> vec4<f32> {
    let first = index * params.picture.channels;
    var channels = vec4(sample(first), 0.0, 0.0, 0.0);
    if params.picture.channels > 1u {
        let places = first + min(vec3(1u, 2u, 3u), vec3(params.picture.channels - 1u));
        let others = vec3(sample(places.x), sample(places.y), sample(places.z));
        channels = vec4(channels.x, select(vec3(0.0), others, vec3(1u, 2u, 3u) < vec3(params.picture.channels)));
    }
    return channels;
}

fn picture_size() -> vec2<u32> {
    return vec2(params.picture.width, params.picture.height);
}
