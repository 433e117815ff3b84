// The 8×8 transform of a block of the kernel's binding `samples`, by eight threads.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{plane_of, tile_logs, unpack_one};
import package::coding::tokens::{Row, row_of};
import package::coding::uniform::{forward, row_start, transposed};
import kernel::samples;

// The blocks that a workgroup takes one after another, which share the work of preparing the divisors.
const TURNS = 4u;

// This thread's block. Those past the last repeat it, since every thread must reach the barriers.
struct Turn {
    block: u32,
    is_inside: bool,
}

fn turn_of(group: u32, turn: u32) -> Turn {
    let block = ((group * TURNS + turn) * WORKGROUP + thread) / 8u;
    return Turn(min(block, params.band.values / 64u - 1u), block < params.band.values / 64u);
}

// Returns row `thread % 8` of the coefficients. Every thread must call it.
fn transform_block(block: u32) -> Row {
    let first = row_start(block, 0u) + thread % 8u;
    let side_log = tile_logs(plane_of(64u * block)).x;
    var column: array<i32, 8u>;
    for (var y = 0u; y < 8u; y++) { // unroll
        column[y] = unpack_one(samples[(first + (y << side_log)) / 2u], thread);
    }
    return forward(transposed(forward(row_of(column), 11u)), 12u);
}
