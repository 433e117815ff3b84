// Turns the blocks of lossy packets back into samples, in the best preset. `cpu/synthesis.rs` is its twin.
//
// Each workgroup scales its cells' levels by their steps, and puts them where their transforms have them. It undoes the
// Haar steps from the largest square down, and then takes every transform back at once, whatever their sizes.

import upsweep_gpu::block::thread::{TILE, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{ADAPTATION_SHIFT, Band, pack_four, packet_of, tile_of, unpack_four};
import package::coding::quantiser::{PLAIN_GAIN, gain_of, low_step, matrix_of, steps_of};
import package::coding::transform::{
    block_of_samples, coefficients, frequency_index, haar, locate, own_coefficients, plane, side_log, side_log_of,
    transform, within,
};

@group(0) @binding(0) var<storage, read_write> steps: array<u32>;
@group(0) @binding(1) var<storage, read_write> blocks: array<u32>;
@group(0) @binding(2) var<storage, read_write> sizes: array<u32>;
@group(0) @binding(3) var<storage, read_write> basis: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read_write> matrices: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read_write> samples: array<u32>;

struct Params {
    band: Band,
    groups: u32,
}

// The base-2 logarithm of the side of a block's transform. It is clamped, since it came from the packet.
fn log_of(block: u32) -> u32 {
    return clamp(sizes[block] % (1u << ADAPTATION_SHIFT), 2u, side_log);
}

fn load_blocks(at: u32, step: u32) {
    let log = log_of(at / 64u);
    let matrix = matrix_of(plane);
    // The four 4×4 transforms of a block share their steps, which are those of its even rows and columns.
    let four = steps_of(step, matrix, (at % 64u / 4u) & select(15u, 13u, log == 2u));
    var scales = select(four, four.xxzz, log == 2u) * gain_of(matrix, sizes[at / 64u] >> ADAPTATION_SHIFT);
    scales.x = select(scales.x, PLAIN_GAIN * low_step(four.x, matrix), at % 64u == 0u);
    let values = unpack_four(vec2(blocks[at / 2u], blocks[at / 2u + 1u])) * vec4<i32>(scales);
    for (var item = 0u; item < 4u; item++) {
        coefficients[frequency_index(log, item)] = values[item];
    }
}

fn main(group: u32) {
    locate(group);
    let at = group * TILE + 4u * thread;
    let tile = min(tile_of(plane, at), params.band.tiles - 1u);
    let step = steps[packet_of(tile)];
    load_blocks(at, step);
    let own_log = log_of(block_of_samples(group));
    for (var log = side_log_of(group); log > 2u; log--) {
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
