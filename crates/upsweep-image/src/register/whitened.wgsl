// The weighted product of two spectra, less the shift so far. Their magnitude rides along as the imaginary part
// of the result, whose first value is then the height of a perfect peak.

const TAU = 6.2831853;

// In radians a pixel, of a place in a scrambled line. Each stage put one digit of it first.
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

fn product(moving: vec2<f32>, reference: vec2<f32>, index: u32) -> vec2<f32> {
    let own = vec2(frequency(index / line_length(), params.across), frequency(index % line_length(), line_length()));
    let lowest = 2.0 * TAU / f32(max(params.across, line_length()));
    let whitening = bitcast<f32>(params.whitening);
    let sizes = vec2(length(moving), length(reference));
    let gains = pow(max(sizes, vec2(1e-18)), vec2(-whitening));
    let weight = exp(-0.5 * PEAK_WIDTH * PEAK_WIDTH * dot(own, own)) * pow(dot(own, own) + lowest * lowest, whitening - 1.0);
    let angle = dot(own, shift_so_far() - round(shift_so_far()));
    let turned = times(times(moving * gains.x, conjugate(reference) * gains.y), vec2(cos(angle), sin(angle)));
    return conjugate(turned + vec2(0.0, (sizes.x * gains.x) * (sizes.y * gains.y))) * weight;
}
