// A correlation is computed a tile of outputs at a time. This finds a tile, and reads the picture under it.
//
// Template matching subtracts a DC offset near the tile's mean from every sample. That changes nothing in a correlation
// with a zero-mean template, but it keeps a bright picture's rounding from drowning a faint pattern.

import upsweep_gpu::util::dispatch::params;
import package::picture::{picture_size, sample};
import kernel::dc_offsets;

// The kernel's `Params` has this as `tiling`.
struct Tiling {
    @align(16) tiles_across: u32,
    // The outputs of a tile, and of the whole correlation.
    tile_width: u32,
    tile_height: u32,
    outputs_across: u32,
    outputs_down: u32,
}

// A kernel that reads the picture also has this, as `window`.
struct Window {
    // The pixel under the first output. It may be before the picture, and then wraps.
    @align(16) left: u32,
    top: u32,
    // The first tile of this dispatch.
    first_tile: u32,
    // 1 if the kernel's binding `dc_offsets` has a pixel for each tile, and otherwise 0.
    has_dc_offsets: u32,
}

// Where a tile's outputs start.
fn corner_of(tile: u32) -> vec2<u32> {
    let tiling = params.tiling;
    return vec2(tile % tiling.tiles_across * tiling.tile_width, tile / tiling.tiles_across * tiling.tile_height);
}

var<private> origin: vec2<u32>;
var<private> dc_offset: vec4<f32>;

fn open_tile(tile: u32) {
    origin = corner_of(tile) + vec2(params.window.left, params.window.top);
    dc_offset = select(vec4(0.0), dc_offsets[tile * params.window.has_dc_offsets], params.window.has_dc_offsets != 0u);
}

// A sample under the open tile, less the DC offset. It is 0 outside the picture, and where it is not wanted.
fn centred(offset: vec2<u32>, channel: u32, is_wanted: bool) -> f32 {
    let place = origin + offset;
    let is_inside = is_wanted && all(place < picture_size());
    let index = select(0u, (place.y * params.picture.width + place.x) * params.picture.channels + channel, is_inside);
    let pair = select(dc_offset.xy, dc_offset.zw, channel > 1u);
    return select(0.0, sample(index) - select(pair.x, pair.y, channel % 2u == 1u), is_inside);
}
