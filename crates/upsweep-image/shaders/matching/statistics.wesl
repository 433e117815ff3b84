// The layout of the binding `statistics`, which `tile_statistics.wesl` fills. It starts with a DC offset for each of
// `params.tiles` tiles, which is how the correlation takes them.

import upsweep_gpu::util::dispatch::params;

// The side of the square cells whose ranges are found first.
const CELL = 32u;
// No sample may be larger than this.
const LARGEST: f32 = constants::LARGEST;

// A bound on the norm of the samples under a tile, less its DC offset.
fn norm_at(tile: u32) -> u32 {
    return params.tiles + tile;
}

// For a picture of floats: the lowest sample of each channel.
fn lows_at() -> u32 {
    return 2u * params.tiles;
}

// For a picture of floats: the widest range of a channel, whether any sample is NaN or too large, and whether this is
// the pass without outliers.
fn range_at() -> u32 {
    return 2u * params.tiles + 1u;
}
