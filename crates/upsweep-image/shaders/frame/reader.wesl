// Reads samples of the frame in the kernel's binding `input`, which is bound as bytes. The kernel's `Params` has its
// size as `source`.

import upsweep_gpu::util::dispatch::params;
import package::frame::planes::{Packing, plane_size, sample_byte, sample_step};
import kernel::input;

const IN_COMPONENTS: u32 = constants::IN_COMPONENTS;
const IN_BITS: u32 = constants::IN_BITS;
const IN_HALVED: vec2<u32> = constants::IN_HALVED;
const IN_STEPS: vec2<u32> = constants::IN_STEPS;
const IN = Packing(IN_COMPONENTS, IN_BITS, IN_HALVED, IN_STEPS);

// Past an edge, it gives the nearest sample.
fn sample_in(component: u32, place: vec2<u32>) -> u32 {
    let inside = min(place, plane_size(IN, params.source, component) - 1u);
    let byte = params.input_offset + sample_byte(IN, params.source, component, inside);
    if IN_BITS == 10u {
        // Alpha has two bits, which are scaled up to ten.
        return ((input[byte / 4u] >> (10u * component)) & 0x3ffu) * select(1u, 341u, component == 3u);
    }
    var bits = input[byte / 4u] >> (byte % 4u * 8u);
    if IN_BITS == 8u {
        return bits & 0xffu;
    }
    if byte % 4u == 3u {
        bits |= input[byte / 4u + 1u] << 8u;
    }
    return min(bits & 0xffffu, (1u << params.source.depth) - 1u);
}

// Four neighbours in a row. Where they are one aligned word, that takes a single load.
fn four_samples_in(component: u32, place: vec2<u32>) -> vec4<u32> {
    let byte = params.input_offset + sample_byte(IN, params.source, component, place);
    let is_inside = all(place + vec2(3u, 0u) < plane_size(IN, params.source, component));
    if IN_BITS == 8u && sample_step(IN, component) == 1u && byte % 4u == 0u && is_inside {
        return (vec4(input[byte / 4u]) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu);
    }
    var four: vec4<u32>;
    for (var x = 0u; x < 4u; x++) {
        four[x] = sample_in(component, place + vec2(x, 0u));
    }
    return four;
}
