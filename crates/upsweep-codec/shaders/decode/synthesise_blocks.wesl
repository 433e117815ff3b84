// Turns tokens into samples in the fast preset, where every transform is 8×8. Each thread reads the values of one row
// of a block, and ends with one row of its samples. `cpu/uniform.rs` is its twin.
//
// The values of a lossless packet go back into `blocks` instead, for `unpredict.wesl`.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{
    ADAPTATION_SHIFT, LOSSLESS, Band, mixed_means, packet_of, plane_of, tile_logs, tile_of,
};
import package::coding::quantiser::{PLAIN_GAIN, gain_of, low_step, matrix_of, steps_of};
import package::coding::tokens::{Row, pack_row, unpack_row};
import package::coding::uniform::{four_means, inverse, row_start, transposed};
import package::decode::values::values_of;

@group(0) @binding(0) var<storage, read_write> coded: array<u32>;
@group(0) @binding(1) var<storage, read_write> strings: array<u32>;
@group(0) @binding(2) var<storage, read_write> steps: array<u32>;
@group(0) @binding(3) var<storage, read_write> sizes: array<u32>;
@group(0) @binding(4) var<storage, read_write> matrices: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read_write> blocks: array<vec4<u32>>;
@group(0) @binding(6) var<storage, read_write> samples: array<vec4<u32>>;

struct Params {
    band: Band,
    groups: u32,
}

// Every thread must call it.
fn coefficients_of(levels: Row, block: u32, plane: u32, step: u32, adaptation: u32) -> Row {
    let y = thread % 8u;
    let matrix = matrix_of(plane);
    let gain = gain_of(matrix, adaptation);
    let left = steps_of(step, matrix, 2u * y);
    let right = steps_of(step, matrix, 2u * y + 1u);
    var row = Row(levels.left * vec4<i32>(gain * left), levels.right * vec4<i32>(gain * right));
    let first = levels.left.x * i32(PLAIN_GAIN * low_step(left.x, matrix));
    let mean = select(first, mixed_means(four_means(first))[block % 4u], tile_logs(plane).x == 4u);
    row.left.x = select(row.left.x, mean, y == 0u);
    return row;
}

fn main(group: u32) {
    let row = group * WORKGROUP + thread;
    let plane = plane_of(8u * row);
    let tile = tile_of(plane, 8u * row);
    let is_inside = plane < params.band.components && tile < params.band.tiles;
    var pairs = vec4(0u);
    var step = LOSSLESS;
    var adaptation = 0u;
    if is_inside {
        let packet = packet_of(tile);
        step = steps[packet];
        adaptation = sizes[row / 8u] >> ADAPTATION_SHIFT;
        pairs = pack_row(values_of(row, packet, tile));
    }
    let columns = transposed(coefficients_of(unpack_row(pairs), row / 8u, plane, step, adaptation));
    let line = pack_row(inverse(transposed(inverse(columns, 10u)), 13u));
    if step != LOSSLESS {
        samples[row_start(row / 8u, row % 8u) / 8u] = line;
    } else if is_inside {
        blocks[row] = pairs;
    }
}
