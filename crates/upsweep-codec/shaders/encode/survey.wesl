// Counts the magnitudes of a frame's 8×8 transforms by their logarithms, so that `search.wesl` can estimate its size at
// any step. `survey.rs` explains the method, and `cpu/survey.rs` is the twin.
//
// Each workgroup counts in its own memory, and then adds that to the frame's counts, which `load_frame.wesl` cleared.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{Band, plane_of, tile_of};
import package::coding::uniform::four_means;
import package::encode::block_transform::{TURNS, transform_block, turn_of};
import package::encode::divisors::{Quantiser, measure, prepare_divisors, quantiser_at};
import package::encode::rate_control::{BINS, REFERENCE_STEP, Round};

@group(0) @binding(0) var<storage, read_write> samples: array<u32>;
@group(0) @binding(1) var<storage, read_write> matrices: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> adaptations: array<u32>;
@group(0) @binding(3) var<storage, read_write> histograms: array<atomic<u32>>;

struct Params {
    band: Band,
    groups: u32,
}

var<workgroup> counts: array<atomic<u32>, 2u * BINS>;

// A bin is a float's exponent and the first three bits of its fraction.
fn bins_of(quantiser: Quantiser, values: vec4<i32>, first_place: u32) -> vec4<u32> {
    let measured = measure(quantiser, values, first_place + vec4(0u, 1u, 2u, 3u), 4u);
    return (bitcast<vec4<u32>>(vec4<f32>(max(measured, vec4(1)))) >> vec4(20u)) - 127u * 8u;
}

fn count(bins: vec4<u32>) {
    for (var item = 0u; item < 4u; item++) { // unroll
        atomicAdd(&counts[bins[item]], 1u);
    }
}

// Planes are padded to whole workgroups.
fn is_in_tile(plane: u32, block: u32) -> bool {
    return tile_of(plane, 64u * block) < params.band.tiles;
}

fn main(group: u32) {
    for (var bin = thread; bin < 2u * BINS; bin += WORKGROUP) {
        atomicStore(&counts[bin], 0u);
    }
    prepare_divisors(Round(REFERENCE_STEP, 0u, REFERENCE_STEP));
    let y = thread % 8u;
    for (var turn = 0u; turn < TURNS; turn++) {
        let own = turn_of(group, turn);
        let plane = plane_of(64u * own.block);
        let quantiser = quantiser_at(plane, 64u * own.block);
        let row = transform_block(own.block);
        let difference = row.left.x - four_means(row.left.x)[(own.block ^ 1u) % 4u];
        if own.is_inside && is_in_tile(plane, own.block) {
            var left = bins_of(quantiser, row.left, 8u * y);
            if y == 0u {
                let bin = bins_of(Quantiser(quantiser.first_divisor, 1u << 13u), vec4(difference, 0, 0, 0), 0u).x;
                left.x = select(0u, BINS + bin, is_in_tile(plane, own.block ^ 1u));
            }
            count(left);
            count(bins_of(quantiser, row.right, 8u * y + 4u));
        }
    }
    workgroupBarrier();
    for (var bin = thread; bin < 2u * BINS; bin += WORKGROUP) {
        let own = atomicLoad(&counts[bin]);
        if own > 0u {
            atomicAdd(&histograms[bin], own);
        }
    }
}
