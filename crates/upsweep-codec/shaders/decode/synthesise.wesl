// Turns the blocks of lossy packets back into samples. `cpu/synthesis.rs` is its twin.
//
// Each workgroup scales its cells' levels by their steps, and puts them where their transforms have them. It undoes the
// Haar steps from the largest square down, and then takes every transform back at once, whatever their sizes.

import upsweep_gpu::block::thread::{TILE, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{Band, block_at, has_sizes, pack_four, packet_at, tile_of, unpack_four};
import package::coding::quantiser::steps_of;
import package::coding::transform::{
    coefficients, frequency_index, haar, locate, own_coefficients, plane, side_log, side_log_of, transform, within,
};

@group(0) @binding(0) var<storage, read_write> steps: array<u32>;
@group(0) @binding(1) var<storage, read_write> blocks: array<u32>;
@group(0) @binding(2) var<storage, read_write> sizes: array<u32>;
@group(0) @binding(3) var<storage, read_write> basis: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read_write> samples: array<u32>;

struct Params {
    band: Band,
    groups: u32,
}

// The base-2 logarithm of the side of the transform that has this value. It is clamped, since it came from the packet.
fn log_at(at: u32) -> u32 {
    if !has_sizes() {
        return 3u;
    }
    return clamp(sizes[at / 64u], 2u, side_log);
}

fn load_blocks(at: u32, step: u32) {
    let sizes = vec2<i32>(4u * steps_of(step, plane));
    let levels = unpack_four(vec2(blocks[at / 2u], blocks[at / 2u + 1u]));
    let values = levels * vec4(select(sizes.x, sizes.y, at % 64u == 0u), sizes.xxx);
    let log = log_at(at);
    for (var item = 0u; item < 4u; item++) {
        coefficients[frequency_index(log, item)] = values[item];
    }
}

fn main(group: u32) {
    locate(group);
    let at = group * TILE + 4u * thread;
    let tile = min(tile_of(plane, at), params.band.tiles - 1u);
    let step = steps[packet_at(tile % params.band.across, tile / params.band.across)];
    load_blocks(at, step);
    let cell_start = (at >> (2u * side_log)) << (2u * side_log);
    let own_log = log_at(cell_start + 64u * block_at(within(side_log)));
    for (var log = side_log_of(group); log > select(3u, 2u, has_sizes()); log--) {
        workgroupBarrier();
        if own_log < log && all(within(log) == vec2(0u)) {
            haar(log);
        }
    }
    workgroupBarrier();
    let pairs = pack_four(transform(own_coefficients(), own_log, true));
    samples[at / 2u] = pairs.x;
    samples[at / 2u + 1u] = pairs.y;
}
