// How a screen tile is cut up. The planes of one size are a group, and are coded together in bands of eight rows, a
// column at a time. `cpu/screen/mod.rs` is its twin.

import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{tile_logs, tile_start};

// Subsampled chroma is the second group.
fn group_count() -> u32 {
    return 1u + u32(params.band.halved != 0u);
}

fn planes_in(group: u32) -> u32 {
    return select(params.band.components - 2u * (group_count() - 1u), 2u, group == 1u);
}

fn plane_in(group: u32, at: u32) -> u32 {
    return select(at * (2u * group_count() - 1u), 1u + at, group == 1u);
}

// The base-2 logarithm of the columns in a tile.
fn width_log(group: u32) -> u32 {
    return tile_logs(group).x;
}

fn bands_in(group: u32) -> u32 {
    return 1u << (tile_logs(group).y - 3u);
}

// Which of its tile's columns a packet's column is.
fn within_tile(group: u32, x: u32) -> u32 {
    return x - ((x >> width_log(group)) << width_log(group));
}

// Where one plane of a column lies, in a buffer of working values that is bound as vectors. `x` counts from the first
// tile of its packet.
fn column_at(group: u32, at: u32, first_tile: u32, band: u32, x: u32) -> u32 {
    let tile = first_tile + (x >> width_log(group));
    return tile_start(plane_in(group, at), tile) / 8u + (band << width_log(group)) + within_tile(group, x);
}

// The upper or lower four of a column's samples.
fn four_of(column: vec4<u32>, half: u32) -> vec4<i32> {
    return vec4<i32>((select(column.xxyy, column.zzww, half == 1u) >> vec4(0u, 16u, 0u, 16u)) & vec4(0xffffu));
}
