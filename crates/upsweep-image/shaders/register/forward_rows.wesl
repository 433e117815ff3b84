// Transforms the rows of one of the two pictures.
//
// It takes the part that they share under the shift so far, or as much of its middle as a transform holds. A window
// fades that out at its edges, which would otherwise correlate with each other. The window follows the shift to a
// fraction of a pixel, so that it does not pull the result towards a whole one.

import upsweep_gpu::util::dispatch::params;
import package::fft::lines::{Transform, line_length};
import package::fft::rows::transform_rows;
import package::register::shift::shift_so_far;

@group(0) @binding(0) var<storage, read_write> roots: array<vec2<f32>>;
@group(0) @binding(1) var<storage, read_write> spectra: array<vec2<f32>>;
@group(0) @binding(2) var<storage, read_write> sharp: array<f32>;
@group(0) @binding(3) var<storage, read_write> shift: array<f32>;

struct Params {
    fft: Transform,
    groups: u32,
    shift_offset: u32,
    is_first: u32,
    // The size of `sharp`, and whether it is the picture that has moved.
    width: u32,
    height: u32,
    is_moving: u32,
}

// The share of each side over which the window fades.
const TAPER: f32 = constants::TAPER;

var<private> first: vec2<i32>;
// How far the first pixel is inside the part, and the part's sides.
var<private> inset: vec2<f32>;
var<private> extent: vec2<f32>;

fn open_plane(plane: u32) {
    let so_far = shift_so_far();
    let size = vec2(f32(params.width), f32(params.height));
    extent = min(size - abs(so_far), vec2(f32(line_length()), f32(params.fft.across)));
    let start = (size - so_far - extent - 1.0) / 2.0;
    let own_shift = select(vec2(0.0), so_far, params.is_moving != 0u);
    first = vec2<i32>(ceil(start) + round(own_shift));
    inset = (ceil(start) - start) + (round(own_shift) - own_shift);
}

fn load_value(place: vec2<u32>) -> vec2<f32> {
    let inward = vec2<f32>(place) + inset;
    let weights = smoothstep(vec2(0.0), vec2(1.0), min(inward, extent - inward) / (TAPER * extent));
    let own = min(vec2<u32>(max(first + vec2<i32>(place), vec2(0))), vec2(params.width, params.height) - 1u);
    return vec2(sharp[own.y * params.width + own.x] * weights.x * weights.y, 0.0);
}

fn main(group: u32) {
    transform_rows(group);
}
