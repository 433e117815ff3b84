// Correlates a picture with a small mask, by plain sums of products.
//
// Each workgroup makes a tile of 64×32 outputs. It brings a piece of the mask of up to 16×16, and the samples under it,
// into workgroup memory. A thread has four neighbouring outputs in each of two rows, and slides a window of samples
// along them in registers, so each vector that it reads serves sixteen products.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::correlate::tiles::{Tiling, Window, centred, corner_of, open_tile};
import package::picture::Picture;

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> dc_offsets: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> mask: array<f32>;
@group(0) @binding(3) var<storage, read_write> output: array<f32>;

struct Params {
    picture: Picture,
    tiling: Tiling,
    window: Window,
    groups: u32,
    input_offset: u32,
    mask_offset: u32,
    output_offset: u32,
    mask_width: u32,
    mask_height: u32,
}

const PIECE = 16u;
// The vectors of samples in a row of workgroup memory.
const PITCH = (64u + PIECE) / 4u;
// How far a thread's second row is from its first.
const LOWER = 16u * PITCH;

var<workgroup> samples: array<vec4<f32>, PITCH * (31u + PIECE)>;
var<workgroup> weights: array<vec4<f32>, PIECE * PIECE / 4u>;

fn weight(place: vec2<u32>, channel: u32) -> f32 {
    let is_inside = all(place < vec2(params.mask_width, params.mask_height));
    let index = select(0u, (place.y * params.mask_width + place.x) * params.picture.channels + channel, is_inside);
    return select(0.0, mask[params.mask_offset + index], is_inside);
}

fn load_piece(corner: vec2<u32>, size: vec2<u32>, channel: u32) {
    workgroupBarrier();
    for (var index = thread; index < PITCH * (31u + size.y); index += WORKGROUP) {
        var four: vec4<f32>;
        for (var lane = 0u; lane < 4u; lane++) { // unroll
            let place = vec2(index % PITCH * 4u + lane, index / PITCH);
            four[lane] = centred(corner + place, channel, place.x < 63u + size.x);
        }
        samples[index] = four;
    }
    if thread < PIECE * PIECE / 4u {
        var four: vec4<f32>;
        for (var lane = 0u; lane < 4u; lane++) { // unroll
            four[lane] = weight(corner + vec2(thread % 4u * 4u + lane, thread / 4u), channel);
        }
        weights[thread] = four;
    }
    workgroupBarrier();
}

// Adds four weights' products to four neighbouring outputs, whose samples are the first seven of `left` and `right`.
fn slide(sums: vec4<f32>, left: vec4<f32>, right: vec4<f32>, by: vec4<f32>) -> vec4<f32> {
    let near = fma(vec4(left.yzw, right.x), by.yyyy, fma(left, by.xxxx, sums));
    return fma(vec4(left.w, right.xyz), by.wwww, fma(vec4(left.zw, right.xy), by.zzzz, near));
}

fn weigh_piece(own: vec2<u32>, size: vec2<u32>) -> mat2x4<f32> {
    var totals = mat2x4<f32>();
    for (var row = 0u; row < size.y; row++) {
        // Each row starts from 0, so few terms are rounded to the size of the total.
        var sums = mat2x4<f32>();
        let first = (own.y + row) * PITCH + own.x;
        var left = mat2x4(samples[first], samples[first + LOWER]);
        for (var four = 0u; four < 4u; four++) { // unroll
            if 4u * four < size.x {
                let right = mat2x4(samples[first + four + 1u], samples[first + four + 1u + LOWER]);
                let by = weights[4u * row + four];
                sums = mat2x4(slide(sums[0], left[0], right[0], by), slide(sums[1], left[1], right[1], by));
                left = right;
            }
        }
        totals += sums;
    }
    return totals;
}

fn store_four(first: vec2<u32>, sums: vec4<f32>) {
    for (var lane = 0u; lane < 4u; lane++) { // unroll
        if first.x + lane < params.tiling.outputs_across && first.y < params.tiling.outputs_down {
            output[params.output_offset + first.y * params.tiling.outputs_across + first.x + lane] = sums[lane];
        }
    }
}

fn main(group: u32) {
    let tile = params.window.first_tile + group;
    let own = vec2(thread % 16u, thread / 16u);
    let mask_size = vec2(params.mask_width, params.mask_height);
    let pieces = (mask_size + PIECE - 1u) / PIECE;
    open_tile(tile);
    var sums = mat2x4<f32>();
    for (var channel = 0u; channel < params.picture.channels; channel++) {
        for (var piece = 0u; piece < pieces.x * pieces.y; piece++) {
            let corner = vec2(piece % pieces.x, piece / pieces.x) * PIECE;
            let size = min(mask_size - corner, vec2(PIECE));
            load_piece(corner, size, channel);
            sums += weigh_piece(own, size);
        }
    }
    let first = corner_of(tile) + own * vec2(4u, 1u);
    store_four(first, sums[0]);
    store_four(first + vec2(0u, 16u), sums[1]);
}
