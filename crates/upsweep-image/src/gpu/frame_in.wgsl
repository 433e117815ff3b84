// A sample of the frame in `input`. Past an edge, it is the nearest one.
fn sample_in(component: u32, place: vec2<u32>) -> u32 {
    let byte = params.input_at + in_byte(component, min(place, in_size(component) - 1u));
    if IN_BITS == 10u {
        return ((input[byte / 4u] >> (10u * component)) & 0x3ffu) * select(1u, 341u, component == 3u);
    }
    var bits = input[byte / 4u] >> (byte % 4u * 8u);
    if IN_BITS == 8u {
        return bits & 0xffu;
    }
    if byte % 4u == 3u {
        bits |= input[byte / 4u + 1u] << 8u;
    }
    return min(bits & 0xffffu, (1u << params.in_depth) - 1u);
}

// Four neighbours in a row, in one load where they are a word.
fn four_samples_in(component: u32, place: vec2<u32>) -> vec4<u32> {
    let byte = params.input_at + in_byte(component, place);
    if IN_BITS == 8u && in_step(component) == 1u && byte % 4u == 0u && all(place + vec2(3u, 0u) < in_size(component)) {
        return (vec4(input[byte / 4u]) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu);
    }
    var four: vec4<u32>;
    for (var x = 0u; x < 4u; x++) {
        four[x] = sample_in(component, place + vec2(x, 0u));
    }
    return four;
}
