// One thread turns the numerator of one place into its score, or lists the place as in doubt.

// A window of floats must spread over so many levels for their rounding to stay out of sight.
const LEAST_LEVELS = 1e4;

fn plane_len() -> u32 {
    return (params.width + 1u) * (params.height + 1u);
}

// Two corners that are added, and two that are taken away.
fn between(first: u32, offsets: vec4<u32>) -> Value {
    let at = first + offsets;
    return less(combine(integrals[at.x], integrals[at.y]), combine(integrals[at.z], integrals[at.w]));
}

fn window_sums(first: u32) -> Value {
    var sums = between(first, corners[0]);
    for (var quad = 1u; quad < params.corner_quads; quad++) {
        sums = combine(sums, between(first, corners[quad]));
    }
    return sums;
}

fn is_flat_box(first: u32) -> bool {
    let size = vec2(params.template_width, params.template_height);
    let below = size.y * (params.width + 1u);
    var is_flat = true;
    for (var channel = 0u; channel < params.channels; channel++) {
        let sums = between(first + channel * plane_len(), vec4(0u, below + size.x, size.x, below));
        is_flat = is_flat && !has_breaks(sums, size.x * size.y);
    }
    return is_flat;
}

fn score_place(place: vec2<u32>) {
    let at = params.scores_at + place.y * params.outputs_across + place.x;
    let is_float = params.bytes == 4u;
    if is_float && survey[range_at()].y != 0.0 {
        // A constant expression may not be NaN.
        scores[at] = bitcast<f32>(0x7fc00000u | params.method);
        return;
    }
    let first = place.y * (params.width + 1u) + place.x;
    let area = f32(params.area);
    let numerator = scores[at];
    var means = vec4(0.0);
    var variation = 0.0;
    for (var channel = 0u; channel < params.channels; channel++) {
        let sums = recentred(window_sums(first + channel * plane_len()), params.area);
        means = select(means, vec4(sums.x + sums.y / area), vec4(0u, 1u, 2u, 3u) == vec4(channel));
        variation += sums.z - sums.y * sums.y / area;
    }
    let norm = sqrt(max(variation, 0.0)) * level_step();
    let tile = place.y / params.tile_height * params.tiles_across + place.x / params.tile_width;
    let is_coarse = is_float && variation < LEAST_LEVELS * LEAST_LEVELS * area;
    let pixel_at = place.y * params.width + place.x;

    if norm > LEAST_SHARE * survey[norm_at(tile)].x && !is_coarse {
        means = means * level_step() + select(vec4(0.0), survey[lows_at()], is_float);
        scores[at] = score_of(means, norm / sqrt(area), clamp(numerator / norm, -1.0, 1.0));
    } else if variation < 0.25 && (!is_float || is_flat_box(first)) {
        scores[at] = score_of(pixel(pixel_at + params.first_pixel), 0.0, 0.0);
    } else {
        atomicStore(&doubts[1u + atomicAdd(&doubts[0], 1u)], pixel_at);
    }
}

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    if index < params.rows * params.outputs_across {
        score_place(vec2(index % params.outputs_across, params.first_row + index / params.outputs_across));
    }
}
