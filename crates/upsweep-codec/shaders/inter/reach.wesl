// Which tiles of the frame before a prediction reads. `motion.rs` is its twin.

import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{TILE_LOG, corner_of, halved, tiles_down};

// How far the first pixels of a prediction are moved in a plane, and how far the last, with the filter's taps.
fn reach_in(plane: u32, vector: vec2<i32>) -> vec4<i32> {
    let whole = vector >> (2u + halved(plane));
    let has_taps = vec2<i32>((whole << (2u + halved(plane))) != vector);
    return vec4(whole - 2 * has_taps, whole + 3 * has_taps) << halved(plane).xyxy;
}

// The same in all planes.
fn reach_of(vector: vec2<i32>) -> vec4<i32> {
    let luma = reach_in(0u, vector);
    let chroma = reach_in(1u, vector);
    return vec4(min(luma.xy, chroma.xy), max(luma.zw, chroma.zw));
}

// The column and row of the first tile that is read, and of the last.
fn tiles_read(tile: u32, vector: vec2<i32>) -> vec4<u32> {
    let ends = vec4<i32>(corner_of(0u, tile).xyxy) + reach_of(vector) + vec4(0, 0, 1, 1) * ((1 << TILE_LOG) - 1);
    let last = vec2(params.band.across, tiles_down()) - 1u;
    return min(vec4<u32>(max(ends, vec4(0))) >> vec4(TILE_LOG), last.xyxy);
}

fn count_read(read: vec4<u32>) -> u32 {
    return (read.z - read.x + 1u) * (read.w - read.y + 1u);
}

// One of those tiles.
fn tile_read(read: vec4<u32>, number: u32) -> u32 {
    let across = read.z - read.x + 1u;
    return (read.y + number / across) * params.band.across + read.x + number % across;
}
