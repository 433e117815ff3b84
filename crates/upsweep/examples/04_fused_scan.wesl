// Moves particles, drops those that have fallen below the ground, and packs the rest in their order, all in one pass.
//
// Each thread moves one particle. A scan within the workgroup counts the survivors before it in its tile, and the
// look-back counts those of all earlier tiles. Together they are its place in the output.

import upsweep_gpu::block::look_back::{claim_tile, look_back, publish_aggregate};
import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
// The block primitives take their operator from the kernel. This one hands on the ready-made sum.
@publish import upsweep_gpu::block::sum::{EXACT, STATUS_WORDS, Value, combine, from_status, identity, to_status};

struct Particle {
    height: f32,
    speed: f32,
}

@group(0) @binding(0) var<storage, read> particles: array<Particle>;
@group(0) @binding(1) var<storage, read_write> survivors: array<Particle>;
@group(0) @binding(2) var<storage, read_write> count: u32;
@group(0) @binding(3) var<storage, read_write> tile_state: array<atomic<u32>>;

fn moved(index: u32) -> Particle {
    let particle = particles[index];
    return Particle(particle.height + particle.speed, particle.speed);
}

fn survives(index: u32) -> bool {
    return index < arrayLength(&particles) && moved(index).height >= 0.0;
}

// The look-back calls this for an earlier tile whose workgroup has stalled, so that it never has to wait for one.
fn tile_aggregate(tile: u32) -> Value {
    return block_reduce(u32(survives(tile * WORKGROUP + thread)));
}

fn main(group: u32) {
    let tile = claim_tile();
    let index = tile * WORKGROUP + thread;
    let is_kept = survives(index);

    let in_tile = block_scan(u32(is_kept));
    publish_aggregate(tile, in_tile.aggregate);
    let place = look_back(tile, in_tile.aggregate) + in_tile.exclusive;

    if is_kept {
        survivors[place] = moved(index);
    }
    if index + 1u == arrayLength(&particles) {
        count = place + u32(is_kept);
    }
}
