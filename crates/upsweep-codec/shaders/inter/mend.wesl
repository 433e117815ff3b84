// Follows reported losses through one earlier frame. The host dispatches it for each frame from the earliest loss on,
// and all that the last finds is put in doubt, so that nothing is predicted from it. `cpu/inter/history.rs` is its
// twin.
//
// Each dispatch sets one bit of each tile's word, and reads only the bit that the frame before set.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{Band, packet_of};
import package::coding::modes::{is_predicted, vector_of};
import package::decode::sections::{FRAME_COUNT, IN_DOUBT, age_at, mode_at};
import package::encode::sections::{REACHED, in_tiles};
import package::inter::reach::{count_read, tile_read, tiles_read};

@group(0) @binding(0) var<storage, read_write> modes: array<u32>;
@group(0) @binding(1) var<storage, read_write> tiles: array<atomic<u32>>;

struct Params {
    band: Band,
    // Four runs of packets that this frame lost. One with more takes more dispatches.
    starts: vec4<u32>,
    ends: vec4<u32>,
    groups: u32,
    // How many frames it is before the last.
    lag: u32,
    // Whether this is the first dispatch, which finds the bits of an earlier report.
    is_first: u32,
}

fn main(group: u32) {
    let tile = group * WORKGROUP + thread;
    if tile >= params.band.tiles {
        return;
    }
    let packet = vec4(packet_of(tile));
    var reached = u32(any((packet >= params.starts) & (packet < params.ends)));
    let mode = modes[mode_at(modes[FRAME_COUNT] - params.lag, tile)];
    if params.is_first != 0u {
        atomicStore(&tiles[in_tiles(REACHED, tile)], 0u);
    } else if is_predicted(mode) {
        let read = tiles_read(tile, vector_of(mode));
        for (var number = 0u; number < count_read(read); number++) {
            reached |= (atomicLoad(&tiles[in_tiles(REACHED, tile_read(read, number))]) >> (params.lag + 1u)) & 1u;
        }
    }
    atomicOr(&tiles[in_tiles(REACHED, tile)], reached << params.lag);
    if params.lag == 0u && reached != 0u {
        modes[age_at(modes[FRAME_COUNT], tile)] = ~IN_DOUBT;
    }
}
