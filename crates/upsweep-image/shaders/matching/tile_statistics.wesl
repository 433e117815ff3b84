// Each workgroup goes through the cells under one tile of the correlation. It finds a DC offset near their mean, and a
// bound on the norm of the samples less that offset, to which the correlation's rounding error is proportional. For a
// picture of floats, one more workgroup finds the range of the whole.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::correlate::tiles::{Tiling, corner_of};
import package::matching::statistics::{CELL, LARGEST, lows_at, norm_at, range_at};
import package::matching::sum_or_max::{max_of_all, sum_of_all};
import package::picture::{Picture, picture_size};
@publish import package::matching::sum_or_max::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> ranges: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> statistics: array<vec4<f32>>;
// Only its count is touched, which is cleared for `score.wesl`.
@group(0) @binding(2) var<storage, read_write> uncertain: array<u32>;

struct Params {
    picture: Picture,
    tiling: Tiling,
    groups: u32,
    tiles: u32,
    // The size of all that the correlation reads for a tile.
    footprint_width: u32,
    footprint_height: u32,
    is_second_pass: u32,
}

var<private> first_cell: vec2<u32>;
var<private> cells: vec2<u32>;

fn cell_of(index: u32) -> vec2<u32> {
    return first_cell + vec2(index % cells.x, index / cells.x);
}

fn range_of(index: u32) -> mat2x4<f32> {
    let cell = cell_of(index);
    let at = 2u * (cell.y * ((params.picture.width + CELL - 1u) / CELL) + cell.x);
    return mat2x4(ranges[at], ranges[at + 1u]);
}

fn largest(values: vec4<f32>) -> f32 {
    return max(max(values.x, values.y), max(values.z, values.w));
}

// The squares are summed in units of `range`, so that they cannot overflow.
fn norm_from(dc_offset: vec4<f32>, range: f32) -> f32 {
    var squares = vec4(0.0);
    for (var index = thread; index < cells.x * cells.y; index += WORKGROUP) {
        let ends = range_of(index);
        let reach = max(dc_offset - ends[0], ends[1] - dc_offset) / max(range, 1e-37);
        let size = min(picture_size() - cell_of(index) * CELL, vec2(CELL));
        squares += reach * reach * f32(size.x * size.y);
    }
    return range * sqrt(dot(sum_of_all(squares), vec4(1.0)));
}

fn main(tile: u32) {
    let is_whole = tile == params.tiles;
    let start = select(corner_of(tile), vec2(0u), is_whole);
    let end = start + select(vec2(params.footprint_width, params.footprint_height), picture_size(), is_whole);
    first_cell = start / CELL;
    cells = (min(end, picture_size()) + CELL - 1u) / CELL - first_cell;

    var low = vec4(3e38);
    var high = vec4(-3e38);
    var middles = vec4(0.0);
    for (var index = thread; index < cells.x * cells.y; index += WORKGROUP) {
        let ends = range_of(index);
        low = min(low, ends[0]);
        high = max(high, ends[1]);
        middles += ends[0] + ends[1];
    }
    low = -max_of_all(-low);
    high = max_of_all(high);
    let dc_offset = clamp(sum_of_all(middles) / f32(2u * cells.x * cells.y), low, high);
    let norm = norm_from(dc_offset, largest(high - low));

    if thread == 0u && is_whole {
        statistics[lows_at()] = low;
        statistics[range_at()] = vec4(largest(high - low), f32(largest(high) > LARGEST), f32(params.is_second_pass), 0.0);
    } else if thread == 0u {
        statistics[tile] = dc_offset;
        statistics[norm_at(tile)] = vec4(norm);
        if tile == 0u {
            uncertain[0] = 0u;
        }
    }
}
