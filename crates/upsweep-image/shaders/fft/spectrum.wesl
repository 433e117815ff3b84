// Transforms the columns of planes whose rows have been transformed, which completes their spectra. It is for the side
// of a product that is used many times, such as a mask.

import package::fft::columns::{columns_of, store_columns, transform_columns};
import package::fft::lines::{Transform, line_length};

@group(0) @binding(0) var<storage, read_write> roots: array<vec2<f32>>;
@group(0) @binding(1) var<storage, read_write> spectra: array<vec2<f32>>;

struct Params {
    fft: Transform,
    groups: u32,
}

fn main(group: u32) {
    let own = columns_of(group);
    transform_columns(own.x, own.y);
    store_columns(own.x, own.y, line_length());
}
