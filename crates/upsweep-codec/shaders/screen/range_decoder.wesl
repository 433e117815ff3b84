// Reads a screen tile's decisions from the kernel's binding `coded`. `cpu/screen/range_coder.rs` is its twin.

import package::coding::tokens::Row;
import package::screen::probabilities::{LEAST_RANGE, range_of_zero};
import kernel::coded;

// How far the coded number is above the start of the range.
var<private> offset: u32;
var<private> range: u32;
var<private> next_byte: u32;
var<private> end_byte: u32;
// The word that has the next byte. It is loaded as soon as the last is used up, so that no decision waits for it.
var<private> next_word: u32;

// Zeros follow the tile's last byte.
fn take_byte() {
    offset = (offset << 8u) | select(0u, (next_word >> (next_byte % 4u * 8u)) & 0xffu, next_byte < end_byte);
    range <<= 8u;
    next_byte++;
    if next_byte % 4u == 0u && next_byte < end_byte {
        next_word = coded[next_byte / 4u];
    }
}

fn start_reading(first_byte: u32, len: u32) {
    next_byte = first_byte;
    end_byte = first_byte + len;
    next_word = coded[first_byte / 4u];
    range = 1u;
    take_byte();
    take_byte();
    take_byte();
}

fn code_bit(context: u32, ignored: bool) -> bool {
    let zero = range_of_zero(range, context);
    let bit = offset >= zero;
    offset -= select(0u, zero, bit);
    range = select(zero, range - zero, bit);
    if range < LEAST_RANGE {
        take_byte();
    }
    return bit;
}

fn wanted_levels(plane: u32) -> Row {
    return Row();
}
