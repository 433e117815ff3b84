// Scores the places that `score.wesl` could not, directly from their samples.
//
// It makes two passes over a window: one for its mean, and one for the moments around that mean, so nothing cancels.
// The host cannot know how many places are listed, so a fixed number of workgroups stride over the list.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::matching::method::{Scoring, score_of};
import package::matching::sum_or_max::sum_of_all;
import package::picture::{Picture, pixel};
@publish import package::matching::sum_or_max::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
// The template with its mean taken out, and the pixels of it that count, each with its row above its column.
@group(0) @binding(1) var<storage, read_write> weights: array<f32>;
@group(0) @binding(2) var<storage, read_write> pixels: array<u32>;
@group(0) @binding(3) var<storage, read_write> uncertain: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> scores: array<f32>;

struct Params {
    picture: Picture,
    scoring: Scoring,
    groups: u32,
    input_offset: u32,
    scores_offset: u32,
    // The part of the list that this dispatch takes.
    first_place: u32,
    end_place: u32,
}

// Whether a whole workgroup shares each window. Otherwise each thread has its own.
const COOPERATES: bool = constants::COOPERATES;
const WINDOW_THREADS = select(1u, WORKGROUP, COOPERATES);

// Terms that a thread adds before they join its total, which keeps long sums accurate.
const BATCH = 64u;

var<workgroup> listed_count: u32;

// These two are separate variants, and not branches, because WGSL lets a barrier appear only in a loop that is
// uniform.
@if(COOPERATES)
fn first_entry(group: u32) -> u32 {
    return params.first_place + group;
}

@if(!COOPERATES)
fn first_entry(group: u32) -> u32 {
    return params.first_place + group * WORKGROUP + thread;
}

@if(COOPERATES)
fn window_totals(own: mat2x4<f32>) -> mat2x4<f32> {
    return mat2x4(sum_of_all(own[0]), sum_of_all(own[1]));
}

@if(!COOPERATES)
fn window_totals(own: mat2x4<f32>) -> mat2x4<f32> {
    return own;
}

// Sums the samples' distances from `centre`, in units of `unit`. The first column has the sum for each channel. The
// second has, over all channels, the sums of their magnitudes, of their squares, and of their products with the
// template.
fn gather(corner: u32, centre: vec4<f32>, unit: f32) -> mat2x4<f32> {
    let gain = 1.0 / unit;
    var totals = mat2x4<f32>();
    for (var start = thread % WINDOW_THREADS; start < params.scoring.area; start += BATCH * WINDOW_THREADS) {
        var sums = mat2x4<f32>();
        for (var index = start;
             index < min(start + BATCH * WINDOW_THREADS, params.scoring.area);
             index += WINDOW_THREADS) {
            let place = vec2(pixels[index] & 0xffffu, pixels[index] >> 16u);
            let away = (pixel(corner + place.y * params.picture.width + place.x) - centre) * gain;
            let first = (place.y * params.scoring.template_width + place.x) * params.picture.channels;
            var product = away.x * weights[first];
            if params.picture.channels > 1u {
                let at = first + min(vec3(1u, 2u, 3u), vec3(params.picture.channels - 1u));
                product += dot(away.yzw, vec3(weights[at.x], weights[at.y], weights[at.z]));
            }
            sums += mat2x4(away, vec4(dot(abs(away), vec4(1.0)), dot(away, away), product, 0.0));
        }
        totals += sums;
    }
    return window_totals(totals);
}

fn rescore(corner: u32) {
    let area = f32(params.scoring.area);
    let first = pixel(corner + (pixels[0] >> 16u) * params.picture.width + (pixels[0] & 0xffffu));
    let rough = gather(corner, first, 1.0);
    let centre = first + rough[0] / area;
    let unit = max(rough[1].x / area, 1e-37);
    let fine = gather(corner, centre, unit);
    if thread % WINDOW_THREADS == 0u {
        let norm = sqrt(max(fine[1].y - dot(fine[0], fine[0]) / area, 0.0));
        let zncc = select(0.0, clamp(fine[1].z / max(norm, 1e-37), -1.0, 1.0), norm > 0.0);
        let at = corner - corner / params.picture.width * (params.scoring.template_width - 1u);
        scores[params.scores_offset + at] = score_of(centre + fine[0] / area * unit, norm / sqrt(area) * unit, zncc);
    }
}

fn main(group: u32) {
    if thread == 0u {
        listed_count = atomicLoad(&uncertain[0]);
    }
    let end = min(workgroupUniformLoad(&listed_count), params.end_place);
    for (var listed = first_entry(group); listed < end; listed += params.groups * (WORKGROUP / WINDOW_THREADS)) {
        rescore(atomicLoad(&uncertain[1u + listed]));
    }
}
