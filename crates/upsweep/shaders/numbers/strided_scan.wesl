// Undoes differences, in place: each number of the block gets the sum of itself and all that are a multiple of the
// stride before it. `predictor.rs` is its twin.
//
// The workgroup goes through the block a tile at a time, and adds whole cells, so narrow numbers stay packed. A stride
// of one number is an ordinary scan. For any other, the tile's first numbers take their finished neighbours from the
// tiles before. Within the tile it is then Hillis and Steele's scan, which adds from one stride back, then from two,
// then from four. So one routine serves interleaved channels and the columns of a picture.

import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import package::numbers::block_cells::{CELLS, TILE_BYTES, load_tile, store_tile};
import package::numbers::model::{MOST_ALONG, Predictor};
import package::numbers::number::{
    CELL_BYTES, CELL_WORDS, ONE, WIDE, ZERO, Number, cell_of_copies, cell_sum, number_in, per_cell, plus, shifted_left,
    shifted_right, width, word_across,
};
import package::rans::slots::table;
import kernel::TABLE_LEN;

// For each scan along a row, the sum of the tiles so far.
var<workgroup> carries: array<Number, MOST_ALONG>;

// Words are swapped within each eight, so that threads which each take eight in a row do not meet in a bank.
fn swizzled(word: u32) -> u32 {
    return word ^ (word / 32u % 8u);
}

// Gives each thread CELLS neighbouring cells if `to_blocked`, and otherwise its own ones back.
fn transpose(cells: ptr<function, array<Number, CELLS>>, to_blocked: bool) {
    workgroupBarrier();
    for (var item = 0u; item < CELLS; item++) { // unroll
        let cell = select(thread * CELLS + item, item * WORKGROUP + thread, to_blocked);
        for (var word = 0u; word < CELL_WORDS; word++) { // unroll
            table[swizzled(cell * CELL_WORDS + word)] = (*cells)[item][word];
        }
    }
    workgroupBarrier();
    for (var item = 0u; item < CELLS; item++) { // unroll
        let cell = select(item * WORKGROUP + thread, thread * CELLS + item, to_blocked);
        let high = table[swizzled(cell * CELL_WORDS + CELL_WORDS - 1u)];
        (*cells)[item] = Number(table[swizzled(cell * CELL_WORDS)], select(0u, high, WIDE));
    }
}

// The sum of the earlier threads' numbers. The kernel's operator adds words, so a wide number goes in three pieces, each
// of which has bits to spare for its carries.
fn sum_before(own: Number) -> Number {
    var sum = ZERO;
    for (var piece = 0u; piece < 2u * CELL_WORDS - 1u; piece++) { // unroll
        let bits = select(own.x, shifted_right(own, 24u * piece).x & 0xffffffu, WIDE);
        sum = plus(sum, shifted_left(ONE * block_scan(bits).exclusive, 24u * piece));
    }
    return sum;
}

// Each thread has neighbouring cells.
fn scan_neighbours(cells: ptr<function, array<Number, CELLS>>, order: u32, is_first_tile: bool) {
    var sum = ZERO;
    if thread == 0u && !is_first_tile {
        sum = carries[order];
    }
    let doubling = select(0u, 0x10000u, width <= 16u);
    for (var item = 0u; item < CELLS; item++) { // unroll
        var cell = (*cells)[item];
        if width == 8u {
            cell = cell_sum(cell, cell * 0x100u);
        }
        (*cells)[item] = cell_sum(cell_sum(cell, cell * doubling), cell_of_copies(sum));
        sum = number_in((*cells)[item], per_cell - 1u);
    }
    let before = sum_before(sum);
    for (var item = 0u; item < CELLS; item++) { // unroll
        (*cells)[item] = cell_sum((*cells)[item], cell_of_copies(before));
    }
    if thread == WORKGROUP - 1u {
        carries[order] = plus(before, sum);
    }
}

// A mask of so many of a word's first bytes.
fn first_bytes(count: i32) -> u32 {
    return select(0xffffffffu >> u32(32 - 8 * clamp(count, 1, 4)), 0u, count <= 0);
}

// Adds what lies a stride before each cell, as far as that is between the start of the block and that of the tile.
fn add_from_earlier_tiles(cells: ptr<function, array<Number, CELLS>>, start: u32, stride: u32) {
    var earlier = load_tile(i32(start - stride));
    if stride < TILE_BYTES || stride > start {
        for (var item = 0u; item < CELLS; item++) { // unroll
            let byte = i32((item * WORKGROUP + thread) * CELL_BYTES - stride);
            earlier[item] &= Number(first_bytes(-byte) & ~first_bytes(-byte - i32(start)));
        }
    }
    for (var item = 0u; item < CELLS; item++) { // unroll
        (*cells)[item] = cell_sum((*cells)[item], earlier[item]);
    }
}

// Before the tile, all is 0.
fn tile_word(word: i32) -> u32 {
    return select(0u, table[u32(word) % TABLE_LEN], word >= 0);
}

fn add_from_tile(cells: ptr<function, array<Number, CELLS>>, distance: u32) {
    workgroupBarrier();
    for (var item = 0u; item < CELLS; item++) { // unroll
        for (var word = 0u; word < CELL_WORDS; word++) { // unroll
            table[(item * WORKGROUP + thread) * CELL_WORDS + word] = (*cells)[item][word];
        }
    }
    workgroupBarrier();
    let first = i32(thread * CELL_BYTES - distance) >> 2u;
    for (var item = 0u; item < CELLS; item++) { // unroll
        let word = first + i32(item * WORKGROUP * CELL_WORDS);
        var earlier = Number(tile_word(word), 0u);
        if WIDE {
            earlier.y = tile_word(word + 1);
        } else if distance % 4u != 0u {
            earlier.x = word_across(earlier.x, tile_word(word + 1), 0u - distance);
        }
        (*cells)[item] = cell_sum((*cells)[item], earlier);
    }
}

// One pass over the block, with so many ordinary scans, and then one by a stride in bytes unless that is 0.
fn scan_tiles(len: u32, ordinary: u32, stride: u32) {
    for (var start = 0u; start < len; start += TILE_BYTES) {
        var cells = load_tile(i32(start));
        if ordinary > 0u {
            transpose(&cells, true);
            for (var order = 0u; order < ordinary; order++) {
                scan_neighbours(&cells, order, start == 0u);
            }
            transpose(&cells, false);
        }
        if stride > 0u {
            storageBarrier();
            add_from_earlier_tiles(&cells, start, stride);
            for (var distance = stride; distance < TILE_BYTES; distance *= 2u) {
                add_from_tile(&cells, distance);
            }
        }
        store_tile(start, cells);
    }
}

// `len` is in bytes, and a number has `size` of them. Every thread must call it.
fn undo_differences(len: u32, size: u32, predictor: Predictor) {
    let all_orders = predictor.orders.x + predictor.orders.y;
    var ordinary = select(0u, predictor.orders.x, predictor.strides.x == 1u);
    for (var done = ordinary; done < all_orders || ordinary > 0u; done++) {
        let stride = select(predictor.strides.y, predictor.strides.x, done < predictor.orders.x);
        storageBarrier();
        scan_tiles(len, ordinary, select(0u, stride * size, done < all_orders));
        ordinary = 0u;
    }
}
