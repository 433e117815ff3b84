// Transforms and quantises a lossy frame in the fast preset, where every transform is 8×8. Each thread makes one row of
// a block's levels. `cpu/uniform.rs` is its twin.

import upsweep_gpu::block::thread::thread;
import package::coding::geometry::{DONE, Band, mixed_means, plane_of, tile_logs};
import package::coding::tokens::{Row, pack_row};
import package::coding::uniform::four_means;
import package::encode::block_transform::{TURNS, transform_block, turn_of};
import package::encode::divisors::{
    LOW_ROUNDING, MEAN_ROUNDING, PLAIN_ROUNDING, Quantiser, levels_of, measure, measure_low, prepare_divisors,
    quantiser_at,
};
import package::encode::rate_control::{Round, open_round};

@group(0) @binding(0) var<storage, read_write> samples: array<u32>;
@group(0) @binding(1) var<storage, read_write> matrices: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> adaptations: array<u32>;
@group(0) @binding(3) var<storage, read_write> search: array<u32>;
@group(0) @binding(4) var<storage, read_write> blocks: array<vec4<u32>>;

struct Params {
    band: Band,
    round: Round,
    groups: u32,
}

fn quantise(quantiser: Quantiser, values: vec4<i32>, first_place: u32) -> vec4<i32> {
    let measured = measure(quantiser, values, first_place + vec4(0u, 1u, 2u, 3u), 0u);
    return levels_of(values, measured + i32(PLAIN_ROUNDING));
}

// The level of a block's first place. In a cell of four blocks, their means are mixed first. Every thread must call it.
fn first_level(quantiser: Quantiser, block: u32, mean: i32) -> i32 {
    let has_four = tile_logs(plane_of(64u * block)).x == 4u;
    let value = vec4(select(mean, mixed_means(four_means(mean))[block % 4u], has_four));
    let rounding = select(MEAN_ROUNDING, LOW_ROUNDING, has_four && block % 4u > 0u);
    return levels_of(value, measure_low(quantiser, value) + i32(rounding)).x;
}

fn main(group: u32) {
    let round = open_round();
    if round.after == DONE {
        return;
    }
    prepare_divisors(round);
    let y = thread % 8u;
    for (var turn = 0u; turn < TURNS; turn++) {
        let own = turn_of(group, turn);
        let quantiser = quantiser_at(plane_of(64u * own.block), 64u * own.block);
        let row = transform_block(own.block);
        var levels = Row(quantise(quantiser, row.left, 8u * y), quantise(quantiser, row.right, 8u * y + 4u));
        levels.left.x = select(levels.left.x, first_level(quantiser, own.block, row.left.x), y == 0u);
        if own.is_inside {
            blocks[8u * own.block + y] = pack_row(levels);
        }
    }
}
