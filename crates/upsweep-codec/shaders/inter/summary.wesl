// The forms of a frame's luma that the search for motion wants, in the kernel's binding `summaries`. That has two for
// even frames and two for odd ones: the mean of each 4×4 square, in rows; and the hash of each 16 samples of a row,
// column after column. All are of the luma's top 8 bits.

import upsweep_gpu::util::dispatch::params;
import package::coding::colour::IS_RGB;
import package::coding::components::{among_tiles, component_four};
import package::coding::geometry::{TILE_LOG, tiles_down};

// The component that motion is found in, which in RGB is green.
fn luma_plane() -> u32 {
    return u32(IS_RGB);
}

fn luma_size() -> vec2<u32> {
    return vec2(params.band.across, tiles_down()) << vec2(TILE_LOG);
}

fn mean_at(frame: u32, place: vec2<u32>) -> u32 {
    return frame % 2u * (params.band.luma_len / 8u) + place.y * (luma_size().x / 4u) + place.x;
}

fn hash_at(frame: u32, column: u32, y: u32) -> u32 {
    return (2u * (frame % 2u) + 1u) * (params.band.luma_len / 16u) + column * luma_size().y + y;
}

// The top 8 bits of four samples, in one word.
fn top_bytes(four: vec4<i32>) -> u32 {
    return dot(vec4<u32>(four) >> vec4(params.band.depth - 8u), vec4(1u, 0x100u, 0x10000u, 0x1000000u));
}

// Those of the frame at hand, from this place on.
fn luma_bytes(place: vec2<u32>) -> u32 {
    return top_bytes(component_four(luma_plane(), among_tiles(0u, place), params.is_lossless != 0u));
}
