// Gives each tile of a decoded frame its age: how many frames back the oldest data is that it depends on. One that
// depends on anything lost is in doubt. `cpu/inter/reference.rs` is its twin.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{LOST, Band, packet_of};
import package::coding::modes::{is_predicted, vector_of};
import package::decode::sections::{FOLLOWS, FRAME_COUNT, IN_DOUBT, age_at, mode_at};
import package::inter::reach::{count_read, tile_read, tiles_read};

@group(0) @binding(0) var<storage, read_write> steps: array<u32>;
@group(0) @binding(1) var<storage, read_write> modes: array<u32>;
// A packet that came, but has a tile in doubt, gets 2.
@group(0) @binding(2) var<storage, read_write> lost: array<atomic<u32>>;

struct Params {
    band: Band,
    groups: u32,
    lost_offset: u32,
}

fn main(group: u32) {
    let tile = group * WORKGROUP + thread;
    if tile >= params.band.tiles {
        return;
    }
    let frame = modes[FRAME_COUNT];
    let mode = modes[mode_at(frame, tile)];
    let is_lost = steps[packet_of(tile)] == LOST;
    var age = select(0u, IN_DOUBT, is_lost);
    if is_predicted(mode) && !is_lost {
        let read = tiles_read(tile, vector_of(mode));
        for (var number = 0u; number < count_read(read); number++) {
            age = max(age, ~modes[age_at(frame - 1u, tile_read(read, number))]);
        }
        age = select(IN_DOUBT, min(age, IN_DOUBT - 1u) + 1u, modes[FOLLOWS] != 0u);
    }
    modes[age_at(frame, tile)] = ~age;
    if age == IN_DOUBT && !is_lost {
        atomicStore(&lost[params.lost_offset + packet_of(tile)], 2u);
    }
}
