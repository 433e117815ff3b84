// All six scores, from the moments of a window and of the template. `method.rs` is their twin.

const SSD = 0u;
const SSD_NORMED = 1u;
const CCORR = 2u;
const CCORR_NORMED = 3u;
const CCOEFF = 4u;
const ZNCC = 5u;

fn largest_of(means: vec4<f32>, spread: f32) -> f32 {
    let pair = max(abs(means.xy), abs(means.zw));
    return max(max(pair.x, pair.y), max(spread, 1e-37));
}

// The root of a mean square, which may itself be out of range.
fn magnitude(means: vec4<f32>, spread: f32) -> f32 {
    let unit = largest_of(means, spread);
    return unit * sqrt(dot(means / unit, means / unit) + (spread / unit) * (spread / unit));
}

fn finite(score: f32) -> f32 {
    return clamp(score, -3.4028234e38, 3.4028234e38);
}

fn score_of(means: vec4<f32>, spread: f32, zncc: f32) -> f32 {
    if params.method == ZNCC {
        return zncc;
    }
    let own_means = bitcast<vec4<f32>>(vec4(params.mean0, params.mean1, params.mean2, params.mean3));
    let own_spread = bitcast<f32>(params.spread);
    if params.method == CCOEFF {
        return finite(zncc * spread * own_spread * f32(params.area));
    }
    let sizes = vec2(magnitude(means, spread), magnitude(own_means, own_spread));
    let is_black = any(sizes == vec2(0.0));
    if params.method >= CCORR {
        let units = select(sizes, vec2(1.0), is_black);
        let cosine = zncc * (spread / units.x) * (own_spread / units.y) + dot(means / units.x, own_means / units.y);
        return select(finite(cosine * sizes.x * sizes.y * f32(params.area)), clamp(cosine, -1.0, 1.0), params.method == CCORR_NORMED);
    }
    let unlike = sqrt(spread) * sqrt(2.0 * own_spread * (1.0 - zncc));
    let gap = magnitude(means - own_means, magnitude(vec4(unlike, 0.0, 0.0, 0.0), abs(spread - own_spread)));
    if params.method == SSD {
        return finite(gap * gap * f32(params.area));
    }
    return select(finite((gap / sizes.x) * (gap / sizes.y)), f32(gap > 0.0), is_black);
}
