// Takes the rows of the cross-power spectrum back, which gives the correlation surface.

import upsweep_gpu::util::dispatch::params;
import package::fft::lines::{Transform, line_length};
import package::fft::rows::transform_rows_back;

@group(0) @binding(0) var<storage, read_write> roots: array<vec2<f32>>;
@group(0) @binding(1) var<storage, read_write> spectra: array<vec2<f32>>;
// The real parts, and after them the height of a perfect peak.
@group(0) @binding(2) var<storage, read_write> surface: array<f32>;

struct Params {
    fft: Transform,
    groups: u32,
}

fn open_tile_output(tile: u32) {}

fn store_value(place: vec2<u32>, value: vec2<f32>) {
    surface[place.y * line_length() + place.x] = value.x;
    if all(place == vec2(0u)) {
        surface[params.fft.across * line_length()] = value.y;
    }
}

fn main(group: u32) {
    transform_rows_back(group);
}
