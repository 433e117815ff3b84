// One workgroup goes through the cells under a tile, for an anchor near their mean, and a bound on the norm of
// the samples less that. A workgroup after the last tile finds the range of the whole picture.

var<private> first_cell: vec2<u32>;
var<private> cells: vec2<u32>;

fn cell_of(index: u32) -> vec2<u32> {
    return first_cell + vec2(index % cells.x, index / cells.x);
}

fn range_of(index: u32) -> mat2x4<f32> {
    let cell = cell_of(index);
    let at = 2u * (cell.y * ((params.width + CELL - 1u) / CELL) + cell.x);
    return mat2x4(ranges[at], ranges[at + 1u]);
}

fn largest(values: vec4<f32>) -> f32 {
    return max(max(values.x, values.y), max(values.z, values.w));
}

// In units of `range`, so that the squares cannot overflow.
fn norm_from(anchor: vec4<f32>, range: f32) -> f32 {
    var squares = vec4(0.0);
    for (var index = thread; index < cells.x * cells.y; index += WORKGROUP) {
        let ends = range_of(index);
        let reach = max(anchor - ends[0], ends[1] - anchor) / max(range, 1e-37);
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
    let anchor = clamp(sum_of_all(middles) / f32(2u * cells.x * cells.y), low, high);
    let norm = norm_from(anchor, largest(high - low));

    if thread == 0u && is_whole {
        survey[lows_at()] = low;
        survey[range_at()] = vec4(largest(high - low), f32(largest(high) > LARGEST), 0.0, 0.0);
    } else if thread == 0u {
        survey[tile] = anchor;
        survey[norm_at(tile)] = vec4(norm);
        if tile == 0u {
            doubts[0] = 0u;
        }
    }
}
