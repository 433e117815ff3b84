// All six of OpenCV's scores, from a window's means, its spread and its normalised cross-correlation with the template.
// `method.rs` is its twin. Deriving the others from those avoids differences of large sums.

import upsweep_gpu::util::dispatch::params;

// The kernel's `Params` has this as `scoring`.
struct Scoring {
    // The template's mean in each channel, and the root of its mean squared distance from those.
    @align(16) means: vec4<f32>,
    spread: f32,
    // The template's pixels that count.
    area: u32,
    template_width: u32,
    // One of the constants below.
    method: u32,
}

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

// The root of a mean square. It scales first, since the square itself may be out of range.
fn magnitude(means: vec4<f32>, spread: f32) -> f32 {
    let unit = largest_of(means, spread);
    return unit * sqrt(dot(means / unit, means / unit) + (spread / unit) * (spread / unit));
}

fn finite(score: f32) -> f32 {
    return clamp(score, -3.4028234e38, 3.4028234e38);
}

fn score_of(means: vec4<f32>, spread: f32, zncc: f32) -> f32 {
    if params.scoring.method == ZNCC {
        return zncc;
    }
    let own_means = params.scoring.means;
    let own_spread = params.scoring.spread;
    if params.scoring.method == CCOEFF {
        return finite(zncc * spread * own_spread * f32(params.scoring.area));
    }
    let sizes = vec2(magnitude(means, spread), magnitude(own_means, own_spread));
    let is_black = any(sizes == vec2(0.0));
    if params.scoring.method >= CCORR {
        let units = select(sizes, vec2(1.0), is_black);
        let cosine = zncc * (spread / units.x) * (own_spread / units.y) + dot(means / units.x, own_means / units.y);
        return select(
            finite(cosine * sizes.x * sizes.y * f32(params.scoring.area)),
            clamp(cosine, -1.0, 1.0),
            params.scoring.method == CCORR_NORMED,
        );
    }
    let unlike = sqrt(spread) * sqrt(2.0 * own_spread * (1.0 - zncc));
    let gap = magnitude(means - own_means, magnitude(vec4(unlike, 0.0, 0.0, 0.0), abs(spread - own_spread)));
    if params.scoring.method == SSD {
        return finite(gap * gap * f32(params.scoring.area));
    }
    return select(finite((gap / sizes.x) * (gap / sizes.y)), f32(gap > 0.0), is_black);
}
