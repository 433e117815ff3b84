// Calls the kernel's `visit(key, channel)` for every sample of 8, 16 or 32 bits. Workgroups stride over the tiles.
//
// Samples are packed in words, and the slice may start and end within one. Tiles that lie wholly inside it are loaded
// as vectors with no tests, and only the tiles at its two ends check each sample. The kernel's `keys_of(word)` turns
// all the samples of a word into keys at once, and its `Params` has `rows`.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::input_words::input_vector;
import upsweep_gpu::util::tile::ROWS;
import package::elements::halves::{HALVES, widen};
import package::elements::order::{FLOAT, SIGNED, order_key};
import kernel::{input, keys_of, visit};

// For a picture whose rows are padded: the samples in a row, and from one row to the next.
struct Rows {
    @align(16) len: u32,
    stride: u32,
}

const SAMPLE_BITS: u32 = constants::SAMPLE_BITS;
// UNSIGNED, SIGNED or FLOAT.
const SAMPLE_KIND: u32 = constants::SAMPLE_KIND;
// Samples belong to the channels in turn.
const CHANNELS: u32 = constants::CHANNELS;
// Whether there is padding after each row.
const PADDED: bool = constants::PADDED;

const PER_WORD = 32u / SAMPLE_BITS;
const SAMPLE_MASK = 0xffffffffu >> (32u - SAMPLE_BITS);
// What is added to an integer sample to make its key.
const KEY_BIAS = select(0u, 1u << (SAMPLE_BITS - 1u), SAMPLE_KIND == SIGNED);

// The order keys of the samples in a word, packed as they were. A 16-bit float has the key of its f32, which needs a
// whole word, so that is left to `key_at`.
fn order_keys(word: u32) -> u32 {
    if SAMPLE_BITS == 32u {
        return order_key(SAMPLE_KIND, word);
    }
    return word ^ (KEY_BIAS * (0xffffffffu / SAMPLE_MASK));
}

fn key_at(keys: u32, place: u32) -> u32 {
    let bits = (keys >> (place * SAMPLE_BITS)) & SAMPLE_MASK;
    if HALVES {
        return order_key(FLOAT, widen(bits));
    }
    return bits;
}

// Visits a word that lies wholly within the slice.
fn visit_word(at: u32, word: u32) {
    let keys = keys_of(word);
    var first = at * PER_WORD - params.input_offset;
    if PADDED {
        first %= params.rows.stride;
    } else if PER_WORD % CHANNELS == 0u {
        // Every word then starts with the same channel, which takes that arithmetic out of the loop.
        first = 0u - params.input_offset;
    }
    for (var turn = 0u; turn < PER_WORD; turn++) {
        // Neighbouring threads start at different channels, whose counters are in different banks.
        let place = (turn + select(0u, thread, CHANNELS > 1u)) % PER_WORD;
        var column = first + place;
        if PADDED && column >= params.rows.stride {
            column %= params.rows.stride;
        }
        if !PADDED || column < params.rows.len {
            visit(key_at(keys, place), column % CHANNELS);
        }
    }
}

// Visits a word that may reach past either end of the slice.
fn visit_partial_word(at: u32, len: u32) {
    let keys = keys_of(input[at]);
    for (var place = 0u; place < PER_WORD; place++) {
        // Before the slice, this wraps to more than any length.
        let index = at * PER_WORD + place - params.input_offset;
        let column = select(index, index % params.rows.stride, PADDED);
        if index < len && column < params.rows.len {
            visit(key_at(keys, place), column % CHANNELS);
        }
    }
}

// `len` counts samples, and so does `params.input_offset`.
fn visit_samples(group: u32, len: u32) {
    let end = params.input_offset + len;
    let words = (end + PER_WORD - 1u) / PER_WORD;
    for (var start = group * TILE; start < words; start += params.groups * TILE) {
        if start * PER_WORD >= params.input_offset && (start + TILE) * PER_WORD <= end {
            var loaded: array<vec4<u32>, ROWS>;
            for (var row = 0u; row < ROWS; row++) {
                loaded[row] = input_vector(start, row * WORKGROUP + thread);
            }
            for (var row = 0u; row < ROWS; row++) {
                for (var word = 0u; word < 4u; word++) {
                    visit_word(start + 4u * (row * WORKGROUP + thread) + word, loaded[row][word]);
                }
            }
        } else {
            for (var at = start + thread; at < min(start + TILE, words); at += WORKGROUP) {
                visit_partial_word(at, len);
            }
        }
    }
}
