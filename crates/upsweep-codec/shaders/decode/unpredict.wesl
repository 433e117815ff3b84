// Turns the residuals of lossless packets back into samples. Each prediction needs the samples before it, so one thread
// goes through a whole cell in reading order, with the row above in its own memory.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{LOSSLESS, Band, packet_of, tile_logs, tile_start, unpack_one, wrapped};
import package::coding::median::{in_blocks, prediction};

@group(0) @binding(0) var<storage, read_write> steps: array<u32>;
@group(0) @binding(1) var<storage, read_write> blocks: array<u32>;
@group(0) @binding(2) var<storage, read_write> samples: array<u32>;

struct Params {
    band: Band,
    groups: u32,
}

fn restore(start: u32, side: u32) {
    var above: array<i32, 32u>;
    var west = 0;
    var north_west = 0;
    for (var at = 0u; at < side * side; at += 2u) {
        let place = vec2(at & (side - 1u), at >> firstTrailingBit(side));
        let residuals = blocks[(start + in_blocks(place)) / 2u];
        var pair = 0u;
        for (var x = 0u; x < 2u; x++) {
            let north = above[place.x + x];
            let predicted = prediction(place + vec2(x, 0u), west, north, north_west);
            west = wrapped(vec4(unpack_one(residuals, x) + predicted), params.band.depth).x;
            north_west = north;
            above[place.x + x] = west;
            pair = (pair >> 16u) | (u32(west) << 16u);
        }
        samples[(start + at) / 2u] = pair;
    }
}

fn main(group: u32) {
    // Each tile has a thread for each cell that it could have.
    let index = group * WORKGROUP + thread;
    let tile = index % params.band.tiles;
    let plane = index / params.band.tiles / 2u;
    let cell = index / params.band.tiles % 2u;
    let logs = tile_logs(plane);
    if plane < params.band.components && cell <= logs.y - logs.x
        && steps[packet_of(tile)] == LOSSLESS {
        restore(tile_start(plane, tile) + (cell << (2u * logs.x)), 1u << logs.x);
    }
}
