// Each thread turns one row of a block from tokens into values, in the best preset.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{Band, packet_of, plane_of, tile_of};
import package::coding::tokens::pack_row;
import package::decode::values::values_of;

@group(0) @binding(0) var<storage, read_write> coded: array<u32>;
@group(0) @binding(1) var<storage, read_write> strings: array<u32>;
@group(0) @binding(2) var<storage, read_write> blocks: array<vec4<u32>>;

struct Params {
    band: Band,
    groups: u32,
}

fn main(group: u32) {
    let row = group * WORKGROUP + thread;
    let plane = plane_of(8u * row);
    let tile = tile_of(plane, 8u * row);
    if plane < params.band.components && tile < params.band.tiles {
        blocks[row] = pack_row(values_of(row, packet_of(tile), tile));
    }
}
