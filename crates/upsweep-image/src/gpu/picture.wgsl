// The samples of the picture in `input`, which is bound as bytes. Each has `params.bytes` of them.

fn sample_bits(index: u32) -> u32 {
    let byte = params.input_at + index * params.bytes;
    return (input[byte / 4u] >> (byte % 4u * 8u)) & (0xffffffffu >> (32u - 8u * params.bytes));
}

fn sample(index: u32) -> f32 {
    let bits = sample_bits(index);
    return select(f32(bits), bitcast<f32>(bits), params.bytes == 4u);
}

// Channels that it lacks are 0.
fn pixel(index: u32) -> vec4<f32> {
    let first = index * params.channels;
    var channels = vec4(sample(first), 0.0, 0.0, 0.0);
    if params.channels > 1u {
        let places = first + min(vec3(1u, 2u, 3u), vec3(params.channels - 1u));
        let others = vec3(sample(places.x), sample(places.y), sample(places.z));
        channels = vec4(channels.x, select(vec3(0.0), others, vec3(1u, 2u, 3u) < vec3(params.channels)));
    }
    return channels;
}

fn picture_size() -> vec2<u32> {
    return vec2(params.width, params.height);
}
