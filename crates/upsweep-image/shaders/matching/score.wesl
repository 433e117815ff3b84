// Each thread turns the correlation at one place into its score, with the window's moments from the summed-area tables.
//
// The correlation's rounding error is proportional to the norm of its whole tile. Where a window varies little beside
// that, as in a clear sky next to an edge, the score would be noise. Such a place is either shown to be exactly flat,
// or is marked and listed for `rescore.wesl`. A second pass, over the picture without its outliers, looks only at the
// places that are marked, and lists again those that it cannot score either.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::correlate::tiles::Tiling;
import package::matching::method::{Scoring, score_of};
import package::matching::statistics::{lows_at, norm_at, range_at};
import package::matching::sums::{Value, combine, has_breaks, level_step, recentred, subtract};
import package::picture::{Picture, pixel};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> statistics: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> integrals: array<Value>;
// The corners of the template's mask as offsets in the tables, by fours: two that are added, and two that are
// subtracted.
@group(0) @binding(3) var<storage, read_write> corners: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read_write> scores: array<f32>;
// A count, and then the first pixel of each place that is listed.
@group(0) @binding(5) var<storage, read_write> uncertain: array<atomic<u32>>;
// In place of the corners if there are many: for each channel, the sums at each place.
@group(0) @binding(6) var<storage, read_write> masked_sums: array<Value>;
// The second pass's correlation. The first one's is in `scores`.
@group(0) @binding(7) var<storage, read_write> numerators: array<f32>;

struct Params {
    picture: Picture,
    tiling: Tiling,
    scoring: Scoring,
    groups: u32,
    input_offset: u32,
    scores_offset: u32,
    tiles: u32,
    level_bits: u32,
    // It is 0 if there are `masked_sums`.
    corner_vectors: u32,
    is_second_pass: u32,
    // The rows of places that this dispatch takes.
    first_row: u32,
    rows: u32,
    template_height: u32,
    // The first of the template's pixels that counts, as an offset in the picture.
    first_pixel: u32,
}

// A window's norm must be this share of its tile's for the correlation to be trusted.
const LEAST_SHARE: f32 = constants::LEAST_SHARE;

// A window of floats must spread over this many levels for their rounding to stay out of sight.
const LEAST_LEVELS = 1e4;

// The mark of an uncertain place. It is finite, since a compiler may assume that there is no NaN, and no score is so low.
const MARK = -3e38;

fn table_len() -> u32 {
    return (params.picture.width + 1u) * (params.picture.height + 1u);
}

fn between(first: u32, offsets: vec4<u32>) -> Value {
    let at = first + offsets;
    return subtract(combine(integrals[at.x], integrals[at.y]), combine(integrals[at.z], integrals[at.w]));
}

fn window_sums(place: vec2<u32>, channel: u32) -> Value {
    let first = channel * table_len() + place.y * (params.picture.width + 1u) + place.x;
    var sums = Value();
    if params.corner_vectors == 0u {
        sums = masked_sums[(channel * params.tiling.outputs_down + place.y) * params.tiling.outputs_across + place.x];
    }
    for (var index = 0u; index < params.corner_vectors; index++) {
        sums = combine(sums, between(first, corners[index]));
    }
    return sums;
}

fn is_unbroken_box(first: u32) -> bool {
    let size = vec2(params.scoring.template_width, params.template_height);
    let below = size.y * (params.picture.width + 1u);
    var is_flat = true;
    for (var channel = 0u; channel < params.picture.channels; channel++) {
        let sums = between(first + channel * table_len(), vec4(0u, below + size.x, size.x, below));
        is_flat = is_flat && !has_breaks(sums, size.x * size.y);
    }
    return is_flat;
}

fn score_place(place: vec2<u32>) {
    let index = place.y * params.tiling.outputs_across + place.x;
    let at = params.scores_offset + index;
    let is_second_pass = params.is_second_pass != 0u;
    var numerator = scores[at];
    if is_second_pass {
        if bitcast<u32>(numerator) != bitcast<u32>(f32(MARK)) {
            return;
        }
        numerator = numerators[index];
    }
    let is_float = params.picture.bytes == 4u;
    if is_float && statistics[range_at()].y != 0.0 {
        // A constant expression may not be NaN.
        scores[at] = bitcast<f32>(0x7fc00000u | params.scoring.method);
        return;
    }
    let first = place.y * (params.picture.width + 1u) + place.x;
    let area = f32(params.scoring.area);
    var means = vec4(0.0);
    var variation = 0.0;
    for (var channel = 0u; channel < params.picture.channels; channel++) {
        let sums = recentred(window_sums(place, channel), params.scoring.area);
        means = select(means, vec4(sums.x + sums.y / area), vec4(0u, 1u, 2u, 3u) == vec4(channel));
        variation += sums.z - sums.y * sums.y / area;
    }
    let norm = sqrt(max(variation, 0.0)) * level_step();
    let tile = place.y / params.tiling.tile_height * params.tiling.tiles_across + place.x / params.tiling.tile_width;
    let is_coarse = is_float && variation < LEAST_LEVELS * LEAST_LEVELS * area;
    let pixel_at = place.y * params.picture.width + place.x;
    let is_sound = norm > LEAST_SHARE * statistics[norm_at(tile)].x && !is_coarse;

    if is_sound && (!is_second_pass || is_unbroken_box(first)) {
        means = means * level_step() + select(vec4(0.0), statistics[lows_at()], is_float);
        scores[at] = score_of(means, norm / sqrt(area), clamp(numerator / norm, -1.0, 1.0));
    } else if variation < 0.25 && !is_second_pass && (!is_float || is_unbroken_box(first)) {
        scores[at] = score_of(pixel(pixel_at + params.first_pixel), 0.0, 0.0);
    } else {
        scores[at] = MARK;
        atomicStore(&uncertain[1u + atomicAdd(&uncertain[0], 1u)], pixel_at);
    }
}

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    if index < params.rows * params.tiling.outputs_across {
        score_place(
            vec2(index % params.tiling.outputs_across, params.first_row + index / params.tiling.outputs_across),
        );
    }
}
