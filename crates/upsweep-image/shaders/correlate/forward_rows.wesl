// The first dispatch of a correlation through Fourier transforms: it loads each tile, and transforms its rows.
//
// Samples are real, so a complex plane holds two of them. With several channels it holds two channels, and the real
// part of the result is then the sum of their correlations. With one channel it holds two tiles, which a real mask
// keeps apart.

import upsweep_gpu::util::dispatch::params;
import package::correlate::tiles::{Tiling, Window, centred, open_tile};
import package::fft::lines::Transform;
import package::fft::rows::transform_rows;
import package::picture::Picture;

@group(0) @binding(0) var<storage, read_write> roots: array<vec2<f32>>;
@group(0) @binding(1) var<storage, read_write> spectra: array<vec2<f32>>;
@group(0) @binding(2) var<storage, read_write> input: array<u32>;
@group(0) @binding(3) var<storage, read_write> dc_offsets: array<vec4<f32>>;

struct Params {
    fft: Transform,
    picture: Picture,
    tiling: Tiling,
    window: Window,
    groups: u32,
    input_offset: u32,
    // The samples of a row that are loaded. The rest are zeros.
    row_len: u32,
    // How far the second tile of a plane is to the right of the first, or 0 if there is none.
    pair_distance: u32,
}

var<private> channel: u32;

fn open_plane(plane: u32) {
    open_tile(params.window.first_tile + plane / params.fft.planes);
    channel = plane % params.fft.planes * 2u;
}

fn load_value(place: vec2<u32>) -> vec2<f32> {
    let is_wanted = all(place < vec2(params.row_len, params.fft.rows));
    let second = select(channel + 1u, channel, params.pair_distance > 0u);
    let imaginary = centred(
        place + vec2(params.pair_distance, 0u), second, is_wanted && second < params.picture.channels,
    );
    return vec2(centred(place, channel, is_wanted), imaginary);
}

fn main(group: u32) {
    transform_rows(group);
}
