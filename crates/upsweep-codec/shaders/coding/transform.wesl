// The integer DCTs of 4 to 32 samples, for the best preset. Encoding and decoding share them. `cpu/transform.rs` is its
// twin.
//
// A workgroup's 1,024 values of one plane are cells stacked in a column, and each thread has four neighbours in a row.
// A transform is a product with its basis matrix, first down the columns and then along the rows. That takes more
// multiplications than a butterfly would, but it is the same code for every size, so squares of different sizes can be
// transformed side by side.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import package::coding::geometry::{block_at, block_place, mixed_means, plane_of, tile_logs};
import kernel::basis;

// The vectors in the bases of all four sizes. The kernel's binding `basis` has those, and then their transposes.
const BASIS_VECTORS = 340u;

var<workgroup> square: array<vec4<i32>, WORKGROUP>;
// Each transform's frequencies lie where its samples do.
var<workgroup> coefficients: array<i32, TILE>;

var<private> plane: u32;
var<private> side_log: u32;
// The column and row of this thread's first value.
var<private> own: vec2<u32>;

// The base-2 logarithm of a cell's side. WGSL takes no private variable as uniform, so a loop with barriers must be
// bounded by this, and not by `side_log`.
fn side_log_of(group: u32) -> u32 {
    return tile_logs(plane_of(group * TILE)).x;
}

fn locate(group: u32) {
    plane = plane_of(group * TILE);
    side_log = side_log_of(group);
    own = vec2((4u * thread) & ((1u << side_log) - 1u), (4u * thread) >> side_log);
}

fn index_of(place: vec2<u32>) -> u32 {
    return (place.y << side_log) + place.x;
}

// This thread's place within its square, whose side is 2^log. The mask is in a form that FXC does not miscompile.
fn within(log: u32) -> vec2<u32> {
    return own & vec2(0xffffffffu >> (32u - log));
}

// The block that has this thread's samples, numbered through all planes.
fn block_of_samples(group: u32) -> u32 {
    return (((group * TILE + 4u * thread) >> (2u * side_log)) << (2u * side_log - 6u)) + block_at(within(side_log));
}

fn own_coefficients() -> vec4<i32> {
    return vec4(
        coefficients[4u * thread],
        coefficients[4u * thread + 1u],
        coefficients[4u * thread + 2u],
        coefficients[4u * thread + 3u],
    );
}

// Four weights from a row of the basis, or of its transpose.
fn weights(log: u32, transposed: bool, row: u32, index: u32) -> vec4<i32> {
    let start = (0x154u & ((1u << (2u * log - 2u)) - 1u)) + select(0u, BASIS_VECTORS, transposed);
    return bitcast<vec4<i32>>(basis[start + (row << (log - 2u)) + index]);
}

fn inverse_of_row(log: u32) -> vec4<i32> {
    let own_vector = within(log).x / 4u;
    var sums = vec4(0);
    for (var index = 0u; index < 1u << (log - 2u); index++) {
        let four = square[thread - own_vector + index];
        for (var at = 0u; at < 4u; at++) {
            sums += weights(log, false, 4u * index + at, own_vector) * four[at];
        }
    }
    return sums;
}

// Even frequencies are symmetric and odd ones antisymmetric, so folding the row halves the weights that are loaded. A
// row of four folds onto itself, and then counts twice.
fn forward_of_row(log: u32) -> vec4<i32> {
    let own_vector = within(log).x / 4u;
    let last = (1u << (log - 2u)) - 1u;
    var sums = vec4(0);
    for (var index = 0u; 2u * index <= last; index++) {
        let near = square[thread - own_vector + index];
        let far = square[thread - own_vector + last - index].wzyx;
        for (var at = 0u; at < 4u; at++) {
            sums += weights(log, true, 4u * index + at, own_vector) * vec2(near[at] + far[at], near[at] - far[at]).xyxy;
        }
    }
    return sums >> vec4(u32(last == 0u));
}

// Transforms the square that this thread's four values lie in. Every thread must call it, and those of one square must
// give the same `log`.
fn transform(values: vec4<i32>, log: u32, inverse: bool) -> vec4<i32> {
    let shifts = select(vec2(8u + log, 12u), vec2(10u, 10u + log), inverse);
    let place = within(log);
    let row_vectors = 1u << (side_log - 2u);
    workgroupBarrier();
    square[thread] = values;
    workgroupBarrier();
    var sums = vec4(1 << (shifts.x - 1u));
    for (var index = 0u; index < 1u << (log - 2u); index++) {
        let by = weights(log, inverse, place.y, index);
        let at = thread + (4u * index - place.y) * row_vectors;
        sums += square[at] * by.x + square[at + row_vectors] * by.y + square[at + 2u * row_vectors] * by.z
            + square[at + 3u * row_vectors] * by.w;
    }
    workgroupBarrier();
    square[thread] = sums >> vec4(shifts.x);
    workgroupBarrier();
    if inverse {
        sums = inverse_of_row(log);
    } else {
        sums = forward_of_row(log);
    }
    return (sums + (1 << (shifts.y - 1u))) >> vec4(shifts.y);
}

// Mixes the means of the four quarters of a square in place. The thread at the square's corner calls it.
fn haar(log: u32) -> vec4<i32> {
    let half = 1u << (log - 1u);
    let at = 4u * thread + vec4(0u, half, half << side_log, (half << side_log) + half);
    let mixed = mixed_means(vec4(coefficients[at.x], coefficients[at.y], coefficients[at.z], coefficients[at.w]));
    for (var quarter = 0u; quarter < 4u; quarter++) {
        coefficients[at[quarter]] = mixed[quarter];
    }
    return mixed;
}

// In the order of blocks, this thread has four places of one block. This returns the column and row of that block.
fn own_block() -> vec2<u32> {
    let blocks_log = 2u * side_log - 6u;
    let block = thread / 16u;
    // The subtraction keeps the low bits. FXC would miscompile a mask, since `block_place` shifts its result.
    let cell = block >> blocks_log;
    return block_place(block - (cell << blocks_log)) + vec2(0u, cell << (side_log - 3u));
}

// Where one of those four places is in `coefficients`, if the block's transform has a side of 2^log. The frequencies of
// larger and smaller transforms are interleaved, so that every block looks like an 8×8 one to the entropy coder.
fn frequency_index(log: u32, item: u32) -> u32 {
    let block = own_block();
    let place = vec2(4u * thread % 8u + item, thread / 2u % 8u);
    if log == 2u {
        return index_of(8u * block + place % 2u * 4u + place / 2u);
    }
    let turn = block & vec2((1u << (log - 3u)) - 1u);
    return index_of(8u * (block - turn) + (place << vec2(log - 3u)) + turn);
}
