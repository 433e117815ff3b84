// Writes a screen tile's decisions to its area of the kernel's binding `staged`. `cpu/screen/range_coder.rs` is its
// twin.
//
// A carry may run back through any number of bytes. So each word takes only three, with room above them, and the
// carries are all passed on at the end.

import upsweep_gpu::util::dispatch::params;
import package::screen::probabilities::{LEAST_RANGE, WHOLE, range_of_zero};
import kernel::staged;

var<private> low: u32;
var<private> range: u32;
var<private> first_word: u32;
var<private> written: u32;
var<private> pending: u32;

// A tile that takes more cannot be a screen tile.
fn most_screen_bytes() -> u32 {
    return params.band.tile_blocks * 112u;
}

fn start_writing(area: u32) {
    first_word = area;
    range = WHOLE;
}

fn put_byte() {
    pending = (select(pending, 0u, written % 3u == 0u) << 8u) + (low >> 16u);
    staged[first_word + min(written, most_screen_bytes()) / 3u] = pending << (16u - written % 3u * 8u);
    written++;
    low = (low % LEAST_RANGE) << 8u;
    range <<= 8u;
}

fn code_bit(context: u32, bit: bool) -> bool {
    let zero = range_of_zero(range, context);
    low += select(0u, zero, bit);
    range = select(zero, range - zero, bit);
    if range < LEAST_RANGE {
        put_byte();
    }
    return bit;
}

fn is_too_long() -> bool {
    return written > most_screen_bytes();
}

// Returns the tile's length. A decoder reads zeros past the end, so none is counted there.
fn finish_writing() -> u32 {
    let round = (low + WHOLE - 1u) / WHOLE * WHOLE;
    low = select((low + LEAST_RANGE - 1u) / LEAST_RANGE * LEAST_RANGE, round, round < low + range);
    put_byte();
    var carry = 0u;
    var len = 0u;
    for (var left = select((written + 2u) / 3u, 0u, is_too_long()); left > 0u; left--) {
        let word = staged[first_word + left - 1u] + carry;
        staged[first_word + left - 1u] = word;
        carry = word / WHOLE;
        len = max(len, select(0u, 3u * left - firstTrailingBit(word) / 8u, word % WHOLE != 0u));
    }
    return len;
}

fn staged_byte(area: u32, at: u32) -> u32 {
    return (staged[area + at / 3u] >> (16u - at % 3u * 8u)) & 0xffu;
}
