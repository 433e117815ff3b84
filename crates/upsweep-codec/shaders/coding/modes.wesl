// A tile's mode, as a word: its kind, above the 12 bits of each part of its vector. `extension.rs` and `motion.rs` are
// its twins.

import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::place_of_tile;

const INTRA = 0u;
const INTER = 0x1000000u;
const SCREEN = 0x2000000u;

// In the place of a packet's step, these say that an extension comes first. With the second, screen tiles are lossless.
const MARKER = 1u;
const EXACT_MARKER = 2u;
// The words that an inter stream's extensions start with: the skipped packets around, and the global motion.
const INTER_WORDS = 3u;

fn is_predicted(mode: u32) -> bool {
    return (mode & INTER) != 0u;
}

// Each part wraps.
fn mode_with(vector: vec2<i32>) -> u32 {
    return INTER | dot(vec2<u32>(vector) & vec2(0xfffu), vec2(1u, 0x1000u));
}

fn vector_of(mode: u32) -> vec2<i32> {
    return vec2<i32>(vec2(mode) << vec2(20u, 8u)) >> vec2(20u);
}

// The global motion has a word for each axis: 12 bits of its vector, and 10 each of its rectangle's first and last
// tile.
fn global_vector(global: vec2<u32>) -> vec2<i32> {
    return vec2<i32>(global << vec2(20u)) >> vec2(20u);
}

fn default_mode(global: vec2<u32>, tile: u32) -> u32 {
    let place = place_of_tile(tile);
    let is_inside = all(place >= ((global >> vec2(12u)) & vec2(0x3ffu))) && all(place <= (global >> vec2(22u)));
    return mode_with(select(vec2(0), global_vector(global), is_inside));
}

// A screen tile's step for a packet's, in sixteenths of a level of 8 bits.
fn flat_step(step: u32) -> u32 {
    return select(step, step * 5u / 16u, params.band.is_visual != 0u);
}

// The same in sixteenths of a sample's unit.
fn screen_step(step: u32, is_exact: bool) -> u32 {
    return select(max(flat_step(step) << (params.band.depth - 8u), 16u), 16u, is_exact);
}
