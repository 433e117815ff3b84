// Converts a frame between a texture's RGBA and another layout. `convert.rs` is its twin.
//
// Each output sample is an affine function of the input's components, in fixed point, so the GPU and the CPU agree to
// the bit. Where the two layouts differ in their chroma's resolution, the components are first resampled by three taps
// along each axis, which respect where the chroma is sited.

import upsweep_gpu::util::dispatch::params;
import package::frame::planes::{Frame, subsampling};
import package::frame::reader::{IN, IN_COMPONENTS, sample_in};
import package::frame::writer::{OUT, write_frame};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<atomic<u32>>;
// For each output component, a factor for each of four input components and then a constant.
@group(0) @binding(2) var<storage, read_write> affine: array<u32>;

struct Params {
    source: Frame,
    destination: Frame,
    groups: u32,
    input_offset: u32,
    output_offset: u32,
    // A bit for each axis along which halved chroma lies on the even pixels, and not between two.
    on_even: u32,
}

// The bits after the point in `affine`.
const PRECISION = 13u;

// A filter along one axis: the first of three places, which may be -1, and weights that add up to 4.
struct Taps {
    first: i32,
    weights: vec3<i32>,
}

// For each axis: 0 if a component has a sample for every pixel, 1 if it has one between each two, and 2 if it has one
// on each even pixel.
fn spacing(halved: vec2<u32>, on_even: u32) -> vec2<u32> {
    return halved + (halved & vec2(on_even, on_even >> 1u));
}

// The taps that interpolate a halved component at a pixel.
fn around_pixel(spacing: u32, at: u32) -> Taps {
    if spacing == 0u {
        return Taps(i32(at), vec3(4, 0, 0));
    }
    let between = select(vec3(1, 3, 0), vec3(0, 3, 1), at % 2u == 1u);
    let on_even = select(vec3(0, 4, 0), vec3(0, 2, 2), at % 2u == 1u);
    return Taps(i32(at / 2u) - 1, select(between, on_even, spacing == 2u));
}

// The taps that average the pixels under a sample of a halved component.
fn under_sample(spacing: u32, at: u32) -> Taps {
    if spacing == 0u {
        return Taps(i32(at), vec3(4, 0, 0));
    }
    return Taps(i32(2u * at) - 1, select(vec3(0, 2, 2), vec3(1, 2, 1), spacing == 2u));
}

fn tap_place(across: Taps, down: Taps, x: i32, y: i32) -> vec2<u32> {
    return vec2<u32>(max(vec2(across.first + x, down.first + y), vec2(0)));
}

// A sample of the input, scaled to 16 bits.
fn stored(component: u32, place: vec2<u32>) -> i32 {
    return i32(sample_in(component, place) << (16u - params.source.depth));
}

// A component at a place of the `wanted` spacing. One side is a texture, so at most one of the two is halved.
fn resampled(component: u32, wanted: vec2<u32>, place: vec2<u32>) -> i32 {
    let own = spacing(subsampling(IN, component), params.on_even);
    if all(own == wanted) {
        return stored(component, place);
    }
    var across = under_sample(wanted.x, place.x);
    var down = under_sample(wanted.y, place.y);
    if any(own != vec2(0u)) {
        across = around_pixel(own.x, place.x);
        down = around_pixel(own.y, place.y);
    }
    var sum = 8;
    for (var y = 0; y < 3; y++) {
        for (var x = 0; x < 3; x++) {
            let weight = across.weights[x] * down.weights[y];
            if weight != 0 {
                sum += weight * stored(component, tap_place(across, down, x, y));
            }
        }
    }
    return sum >> 4u;
}

fn open_word(component: u32, place: vec2<u32>) -> bool {
    return true;
}

fn sample_out(component: u32, place: vec2<u32>) -> u32 {
    let wanted = spacing(subsampling(OUT, component), params.on_even);
    let terms = 5u * component;
    var sum = i32(affine[terms + 4u]);
    for (var source = 0u; source < IN_COMPONENTS; source++) {
        let factor = i32(affine[terms + source]);
        if factor != 0 {
            sum += factor * (resampled(source, wanted, place) - 32768);
        }
    }
    return u32(clamp(sum >> (PRECISION + 16u - params.destination.depth), 0, (1 << params.destination.depth) - 1));
}

fn main(group: u32) {
    write_frame(group);
}
