// The decoder works in place, in the block's part of the kernel's binding `output`. This reads and writes it as cells.
// The block may start at any byte, and its last cell may be cut short.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::output_bytes::store_bytes;
import package::numbers::number::{CELL_BYTES, CELL_WORDS, WIDE, Number, word_across};
import kernel::{TABLE_LEN, output};

// A tile fills the memory of the table of slots. A thread's cells are WORKGROUP apart.
const TILE_BYTES = 4u * TABLE_LEN;
const CELLS = TILE_BYTES / CELL_BYTES / WORKGROUP;

// The byte of the binding at which the block starts, and its length.
var<private> block_start: u32;
var<private> block_len: u32;

// The word of the binding that has this byte of the block. The byte may be before the block, and the word then wraps.
fn word_with(byte: i32) -> u32 {
    return block_start / 4u + u32((i32(block_start % 4u) + byte) >> 2u);
}

fn load_words(first: u32) -> Number {
    var words = Number(atomicLoad(&output[first]), 0u);
    if WIDE {
        words.y = atomicLoad(&output[first + 1u]);
    }
    return words;
}

// The cell that starts within `words`, which were loaded from the word `first` on.
fn realigned(words: Number, first: u32, byte: u32) -> Number {
    let last = atomicLoad(&output[first + CELL_WORDS]);
    let low = word_across(words.x, select(last, words.y, WIDE), byte);
    return Number(low, select(0u, word_across(words.y, last, byte), WIDE));
}

fn load_cell(cell: u32) -> Number {
    let first = word_with(i32(cell * CELL_BYTES));
    return realigned(load_words(first), first, block_start);
}

// This thread's cells of the tile that starts at this byte of the block. Bytes outside the block mean nothing. The
// kernel's bounds checks make it safe to load them, so no cell needs a test of its own.
fn load_tile(start: i32) -> array<Number, CELLS> {
    let first = word_with(start) + thread * CELL_WORDS;
    var cells: array<Number, CELLS>;
    for (var item = 0u; item < CELLS; item++) { // unroll
        cells[item] = load_words(first + item * WORKGROUP * CELL_WORDS);
    }
    let byte = block_start + u32(start);
    if byte % 4u != 0u {
        for (var item = 0u; item < CELLS; item++) { // unroll
            cells[item] = realigned(cells[item], first + item * WORKGROUP * CELL_WORDS, byte);
        }
    }
    return cells;
}

fn store_whole_cell(cell: u32, numbers: Number) {
    for (var word = 0u; word < CELL_WORDS; word++) { // unroll
        atomicStore(&output[block_start / 4u + cell * CELL_WORDS + word], numbers[word]);
    }
}

// How many of the block's cells are whole words of the binding.
fn whole_cells() -> u32 {
    return select(0u, block_len / CELL_BYTES, block_start % 4u == 0u);
}

fn store_cell(cell: u32, numbers: Number) {
    if cell < whole_cells() {
        store_whole_cell(cell, numbers);
    } else if cell * CELL_BYTES < block_len {
        for (var word = 0u; word < CELL_WORDS; word++) { // unroll
            let byte = cell * CELL_BYTES + 4u * word;
            store_bytes(block_start + byte, numbers[word], min(block_len - byte, 4u));
        }
    }
}

// Returns the first cell, and moves the others down. A loop that takes them so stays rolled, with the array still in
// registers.
fn take_first(cells: ptr<function, array<Number, CELLS>>) -> Number {
    let first = (*cells)[0];
    for (var item = 0u; item < CELLS - 1u; item++) { // unroll
        (*cells)[item] = (*cells)[item + 1u];
    }
    return first;
}

fn store_tile(start: u32, tile: array<Number, CELLS>) {
    var cells = tile;
    let first = start / CELL_BYTES + thread;
    if (start + TILE_BYTES) / CELL_BYTES <= whole_cells() {
        for (var item = 0u; item < CELLS; item++) { // unroll
            store_whole_cell(first + item * WORKGROUP, cells[item]);
        }
    } else {
        for (var item = 0u; item < CELLS; item++) {
            store_cell(first + item * WORKGROUP, take_first(&cells));
        }
    }
}
