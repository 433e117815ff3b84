// Loads a tile into registers, in a striped arrangement of vectors.
//
// The tile has ROWS rows, and each thread holds one vector of four neighbouring items from each row. Neighbouring
// threads then read neighbouring 16 bytes, which is the fastest way through memory. The tile stays in registers because
// a single-pass kernel is as fast as the bytes that it has in flight, and registers hold more than workgroup memory.
//
// The kernel publishes the three functions of `input_words.wesl` or of `input_bytes.wesl`.

import package::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import kernel::{can_load_vectors, load_item, load_vector};

const ROWS = ITEMS / 4u;

var<private> items: array<vec4<u32>, ROWS>;

// Which of the tile's vectors this thread holds in a row.
fn vector_in(row: u32) -> u32 {
    return row * WORKGROUP + thread;
}

// The index in the whole input of the first item of that vector.
fn first_item(tile: u32, row: u32) -> u32 {
    return tile * TILE + 4u * vector_in(row);
}

// Fills `items`. Those from `len` on become `padding`.
fn load_tile(tile: u32, len: u32, padding: u32) {
    if (tile + 1u) * TILE <= len && can_load_vectors() {
        for (var row = 0u; row < ROWS; row++) {
            items[row] = load_vector(tile * (TILE / 4u) + vector_in(row));
        }
        return;
    }
    for (var row = 0u; row < ROWS; row++) {
        let indices = first_item(tile, row) + vec4(0u, 1u, 2u, 3u);
        items[row] = vec4(padding);
        if indices.x < len {
            let at = min(indices, vec4(len - 1u));
            let words = vec4(load_item(at.x), load_item(at.y), load_item(at.z), load_item(at.w));
            items[row] = select(items[row], words, indices < vec4(len));
        }
    }
}

// Leaves a gap after every 32 words of an array in workgroup memory, so that threads which read it with a stride fall
// in different banks.
fn padded(index: u32) -> u32 {
    return index + index / 32u;
}
