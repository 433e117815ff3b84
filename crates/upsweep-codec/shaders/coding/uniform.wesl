// The 8×8 transform by butterflies, for kernels that have no other size. `cpu/uniform.rs` is its twin.
//
// Eight neighbouring threads share a block. Each transforms one column in its registers, and after a transposition in
// workgroup memory, one row. The sums are exactly those of `transform.wesl`, in a third of the multiplications.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import package::coding::geometry::{block_place, plane_of, tile_logs};
import package::coding::tokens::{Row, in_row, row_of};

// The weights of the odd frequencies in the first four samples. The matrix is symmetric, so it serves both ways.
fn odd_part(values: vec4<i32>) -> vec4<i32> {
    return values.x * vec4(1420, 1204, 805, 283) + values.y * vec4(1204, -283, -1420, -805)
        + values.z * vec4(805, -1420, 283, 1204) + values.w * vec4(283, -805, 1204, -1420);
}

// The same for frequencies 2 and 6.
fn rotated(values: vec2<i32>) -> vec2<i32> {
    return values.x * vec2(1338, 554) + values.y * vec2(554, -1338);
}

fn rounded(sums: Row, shift: u32) -> Row {
    let half = 1 << (shift - 1u);
    return Row((sums.left + half) >> vec4(shift), (sums.right + half) >> vec4(shift));
}

fn forward(samples: Row, shift: u32) -> Row {
    let even = samples.left + samples.right.wzyx;
    let odd = odd_part(samples.left - samples.right.wzyx);
    let sums = 1024 * (even.xy + even.wz);
    let turned = rotated(even.xy - even.wz);
    return rounded(
        Row(vec4(sums.x + sums.y, odd.x, turned.x, odd.y), vec4(sums.x - sums.y, odd.z, turned.y, odd.w)), shift,
    );
}

fn inverse(frequencies: Row, shift: u32) -> Row {
    let sums = 1024 * (frequencies.left.x + vec2(frequencies.right.x, -frequencies.right.x));
    let turned = rotated(vec2(frequencies.left.z, frequencies.right.z));
    let even = vec4(sums + turned, (sums - turned).yx);
    let odd = odd_part(vec4(frequencies.left.yw, frequencies.right.yw));
    return rounded(Row(even + odd, (even - odd).wzyx), shift);
}

// Each thread's line has a word of padding, so that neither rows nor columns meet in a bank.
var<workgroup> lines: array<i32, 9u * WORKGROUP>;

// Exchanges the rows of each block for its columns. Every thread must call it.
fn transposed(line: Row) -> Row {
    workgroupBarrier();
    for (var at = 0u; at < 8u; at++) { // unroll
        lines[9u * thread + at] = in_row(line, at);
    }
    workgroupBarrier();
    var across: array<i32, 8u>;
    for (var at = 0u; at < 8u; at++) { // unroll
        across[at] = lines[9u * (thread - thread % 8u + at) + thread % 8u];
    }
    return row_of(across);
}

var<workgroup> means: array<i32, WORKGROUP / 8u>;

// Returns the means of the aligned four blocks that this thread's is among. The first thread of each block gives its
// own. Every thread must call it, with a workgroup barrier between two calls.
fn four_means(mean: i32) -> vec4<i32> {
    if thread % 8u == 0u {
        means[thread / 8u] = mean;
    }
    workgroupBarrier();
    let first = thread / 32u * 4u;
    return vec4(means[first], means[first + 1u], means[first + 2u], means[first + 3u]);
}

// Where a row of a block starts among the samples. Blocks are numbered through all planes.
fn row_start(block: u32, y: u32) -> u32 {
    let side_log = tile_logs(plane_of(64u * block)).x;
    let cell = (block >> (2u * side_log - 6u)) << (2u * side_log - 6u);
    let corner = 8u * block_place(block - cell);
    return 64u * cell + ((corner.y + y) << side_log) + corner.x;
}
