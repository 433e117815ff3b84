// The second dispatch of a correlation through Fourier transforms: it multiplies each tile's spectrum by the conjugate
// of the mask's, between the two transforms of its columns.

import package::fft::columns::multiply_columns;
import package::fft::lines::{Transform, conjugate, times};

@group(0) @binding(0) var<storage, read_write> roots: array<vec2<f32>>;
@group(0) @binding(1) var<storage, read_write> spectra: array<vec2<f32>>;
// The mask's spectrum.
@group(0) @binding(2) var<storage, read_write> others: array<vec2<f32>>;

struct Params {
    fft: Transform,
    groups: u32,
    // The rows of the result that did not wrap around.
    kept_rows: u32,
}

fn multiply(base: vec2<f32>, mask: vec2<f32>, index: u32) -> vec2<f32> {
    return times(conjugate(base), mask);
}

fn main(group: u32) {
    multiply_columns(group);
}
