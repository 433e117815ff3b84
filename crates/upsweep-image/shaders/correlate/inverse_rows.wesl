// The last dispatch of a correlation through Fourier transforms: it takes each tile's rows back, and keeps the outputs
// that did not wrap around, as overlap-save does.

import upsweep_gpu::util::dispatch::params;
import package::correlate::tiles::{Tiling, corner_of};
import package::fft::lines::Transform;
import package::fft::rows::transform_rows_back;

@group(0) @binding(0) var<storage, read_write> roots: array<vec2<f32>>;
@group(0) @binding(1) var<storage, read_write> spectra: array<vec2<f32>>;
@group(0) @binding(2) var<storage, read_write> output: array<f32>;

struct Params {
    fft: Transform,
    tiling: Tiling,
    groups: u32,
    output_offset: u32,
    first_tile: u32,
    // As in `forward_rows.wesl`.
    pair_distance: u32,
    // A mask too large for one transform goes in pieces, and the later ones add to the output.
    accumulates: u32,
}

var<private> corner: vec2<u32>;

fn open_tile_output(tile: u32) {
    corner = corner_of(params.first_tile + tile);
}

fn store_output(place: vec2<u32>, value: f32) {
    if all(place < vec2(params.tiling.outputs_across, params.tiling.outputs_down)) {
        let index = params.output_offset + place.y * params.tiling.outputs_across + place.x;
        var sum = value;
        if params.accumulates != 0u {
            sum += output[index];
        }
        output[index] = sum;
    }
}

fn store_value(place: vec2<u32>, values: vec2<f32>) {
    if place.x < params.tiling.tile_width - params.pair_distance {
        store_output(corner + place, values.x);
        if params.pair_distance > 0u {
            store_output(corner + place + vec2(params.pair_distance, 0u), values.y);
        }
    }
}

fn main(group: u32) {
    transform_rows_back(group);
}
