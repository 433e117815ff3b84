// The cross-power spectrum of the two pictures, between the two transforms of its columns.
//
// The spectra are only partly whitened, so that frequencies with nothing but noise do not count in full. A Gaussian
// weight gives the peak a known shape, and a phase ramp takes out the fraction of the shift so far. The weighted
// magnitudes ride along as the imaginary part, whose first value in the result is then the height that a perfect peak
// would have.

import upsweep_gpu::util::dispatch::params;
import package::fft::columns::multiply_columns;
import package::fft::lines::{Transform, conjugate, line_length, times};
import package::register::shift::shift_so_far;

@group(0) @binding(0) var<storage, read_write> roots: array<vec2<f32>>;
@group(0) @binding(1) var<storage, read_write> spectra: array<vec2<f32>>;
// The reference's spectrum.
@group(0) @binding(2) var<storage, read_write> others: array<vec2<f32>>;
@group(0) @binding(3) var<storage, read_write> shift: array<f32>;

struct Params {
    fft: Transform,
    groups: u32,
    shift_offset: u32,
    is_first: u32,
    kept_rows: u32,
    // Each spectrum is divided by its magnitude to this power.
    whitening: f32,
}

// The standard deviation of the peak, in pixels.
const PEAK_WIDTH: f32 = constants::PEAK_WIDTH;

const TAU = 6.2831853;

// The frequency of a place in a digit-reversed line, in radians for each pixel.
fn frequency(place: u32, length: u32) -> f32 {
    let log = countTrailingZeros(length);
    let eights = log - log % 3u;
    var digits = 0u;
    for (var bit = 0u; bit < eights; bit += 3u) {
        digits = digits * 8u + ((place >> bit) & 7u);
    }
    // FXC miscompiles a mask of `(1u << log) - 1u` that a shift follows.
    digits = (digits << (log % 3u)) + ((place >> eights) - ((place >> log) << (log % 3u)));
    let index = digits * (length >> log) + (place >> log);
    return TAU * (f32(index) - select(0.0, f32(length), 2u * index >= length)) / f32(length);
}

fn multiply(moving: vec2<f32>, reference: vec2<f32>, index: u32) -> vec2<f32> {
    let own = vec2(
        frequency(index / line_length(), params.fft.across), frequency(index % line_length(), line_length()),
    );
    let lowest = 2.0 * TAU / f32(max(params.fft.across, line_length()));
    let whitening = params.whitening;
    let sizes = vec2(length(moving), length(reference));
    let gains = pow(max(sizes, vec2(1e-18)), vec2(-whitening));
    let weight = exp(-0.5 * PEAK_WIDTH * PEAK_WIDTH * dot(own, own))
        * pow(dot(own, own) + lowest * lowest, whitening - 1.0);
    let angle = dot(own, shift_so_far() - round(shift_so_far()));
    let turned = times(times(moving * gains.x, conjugate(reference) * gains.y), vec2(cos(angle), sin(angle)));
    return conjugate(turned + vec2(0.0, (sizes.x * gains.x) * (sizes.y * gains.y))) * weight;
}

fn main(group: u32) {
    multiply_columns(group);
}
