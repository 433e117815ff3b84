// The CRC-32 of a run of words, by a whole workgroup of 256 threads with 8 items each. `crc.rs` makes its constants.
//
// A CRC is the remainder of the message as a polynomial, so any multiple of the CRC's own polynomial may be subtracted
// first. A multiple with only five terms, from Russell's "Chorba" (2024), folds all the words into the last tile by XOR
// alone. Table look-ups, which conflict in the banks, are then needed for that tile only. There, each thread sums every
// 256th word by Horner's rule, multiplies by its own fixed power of x, and the workgroup reduces by XOR.
//
// The kernel publishes this module's operator, and supplies the binding `crc_constants` and two functions.
// `checked_word(kind, index)` gives a word of the message, and each thread calls it with rising indices.
// `copy_word(index, word)` then gets each word once, so that a kernel can copy the message in the same pass.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import kernel::{checked_word, copy_word, crc_constants};

const CRC_POLYNOMIAL = 3988292384u;

alias Value = u32;

fn identity() -> Value {
    return 0u;
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier ^ later;
}

// How many words ahead each word is folded, by y^300 + y^155 + y^117 + y^89 + 1 with y = x^64. Each distance is more
// than WORKGROUP, so a row of words depends only on earlier rows.
const REACHES = vec4(290u, 366u, 422u, 600u);
const RING_LEN = 1024u;

// At first it is a ring of the latest folded words. Then it is a table of each value of each byte of a word, times
// x^(32 × WORKGROUP).
var<workgroup> crc_storage: array<u32, RING_LEN>;

// What earlier words fold onto this place of a tile.
fn folded_onto(place: u32, counts: vec4<bool>) -> u32 {
    let at = (place - REACHES) % RING_LEN;
    let parts = select(
        vec4(0u), vec4(crc_storage[at.x], crc_storage[at.y], crc_storage[at.z], crc_storage[at.w]), counts,
    );
    return parts.x ^ parts.y ^ parts.z ^ parts.w;
}

// One step of Horner's rule: multiplies by x^(32 × WORKGROUP).
fn stride(sum: u32) -> u32 {
    return crc_storage[sum & 0xffu] ^ crc_storage[256u + ((sum >> 8u) & 0xffu)]
        ^ crc_storage[512u + ((sum >> 16u) & 0xffu)] ^ crc_storage[768u + (sum >> 24u)];
}

// Multiplies two polynomials, modulo the CRC's.
fn crc_product(a: u32, b: u32) -> u32 {
    var product = 0u;
    for (var bit = 0u; bit < 32u; bit++) {
        product = (product >> 1u) ^ (CRC_POLYNOMIAL * (product & 1u)) ^ (b * ((a >> bit) & 1u));
    }
    return product;
}

fn load_whole_tile(kind: u32, first: u32) -> array<u32, ITEMS> {
    var words: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        words[item] = checked_word(kind, first + item * WORKGROUP);
    }
    for (var item = 0u; item < ITEMS; item++) { // unroll
        copy_word(first + item * WORKGROUP, words[item]);
    }
    return words;
}

// Tiles are counted from the end of the message, so the first is the one that may be short. Indices before the start
// wrap around, and their words count as zeros. Inverting the first word is the CRC's initial value.
fn load_first_tile(kind: u32, first: u32, count: u32) -> array<u32, ITEMS> {
    var words = array<u32, ITEMS>();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        if first + item * WORKGROUP < count {
            words[item] = checked_word(kind, first + item * WORKGROUP);
        }
    }
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let index = first + item * WORKGROUP;
        if index < count {
            copy_word(index, words[item]);
        }
        words[item] = select(words[item], ~words[item], index == 0u);
    }
    return words;
}

fn fold_into_last_tile(kind: u32, count: u32) -> array<u32, ITEMS> {
    if count > TILE {
        for (var at = thread; at < RING_LEN; at += WORKGROUP) {
            crc_storage[at] = 0u;
        }
        workgroupBarrier();
    }
    let in_first_tile = (count - 1u) % TILE + 1u;
    var words = load_first_tile(kind, in_first_tile - TILE + thread, count);
    for (var start = in_first_tile; start < count; start += TILE) {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let place = item * WORKGROUP + thread;
            crc_storage[place % RING_LEN] = words[item] ^ folded_onto(place, vec4(true));
            workgroupBarrier();
        }
        words = load_whole_tile(kind, start + thread);
    }
    if count > TILE {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let place = item * WORKGROUP + thread;
            if item * WORKGROUP < REACHES.w {
                words[item] ^= folded_onto(place, vec4(place) < REACHES);
            }
        }
        workgroupBarrier();
    }
    return words;
}

// Returns the CRC of `count` words, which must be at least one. `kind` is only passed on to `checked_word`. Every
// thread must call it, from uniform control flow.
fn crc_of(kind: u32, count: u32) -> u32 {
    let power = crc_constants[RING_LEN + thread];
    let words = fold_into_last_tile(kind, count);
    for (var at = thread; at < RING_LEN; at += WORKGROUP) {
        crc_storage[at] = crc_constants[at];
    }
    workgroupBarrier();
    var sum = 0u;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        sum = stride(sum) ^ words[item];
    }
    return ~block_reduce(crc_product(sum, power));
}
