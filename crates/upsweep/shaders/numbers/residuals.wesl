// The second step of coding numbers. Each workgroup turns one block into residuals and corrections, in its staging
// area. `mapping.rs` and `predictor.rs` are its twins.
//
// It takes all the differences at once, as a sum of earlier indices with binomial weights. Most mappings are so cheap
// that each term is mapped again from the input, which is still in the cache. For the others, a first pass stores the
// indices.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::{hidden_count, params};
import upsweep_gpu::util::input_bytes::input_start;
import package::compress::job::{NUMBERS, load_job};
import package::numbers::areas::{HAS_CORRECTIONS, INVERSE, MODEL, WIDTH, area, cell_count, number_count, part_start};
import package::numbers::input::{load_stored, open_block};
import package::numbers::keys::{key_of_float, key_of_stored};
import package::numbers::mapping::{
    DICTIONARY, index_of, is_exact, is_plain, is_translation, key_of, mapping, simple_index_of, stored_origin,
};
import package::numbers::model::{Predictor, read_model};
import package::numbers::number::{
    CELL_BYTES, CELL_WORDS, WIDE, ZERO, Number, cell_with, minus, number_in, plus, times, word_across, wrapped,
};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};
@publish import package::numbers::scaled::DIGITS;

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> coded: array<u32>;

struct Params {
    groups: u32,
    input_offset: u32,
    number_type: u32,
}

const PER_CELL = 8u * CELL_BYTES / WIDTH;
const SUMS = ITEMS * PER_CELL;

// The parts of the staging area.
const INDICES = 0u;
const RESIDUALS = 1u;
const CORRECTIONS = 2u;

// The cases of `indices_in`.
const ALREADY_MAPPED = 0u;
const TRANSLATION = 1u;
const PLAIN_FLOATS = 2u;
const OTHER = 3u;

var<private> has_corrections: bool;

fn model_word(at: u32) -> u32 {
    return coded[area + MODEL + at];
}

fn store_cell(part: u32, cell: u32, numbers: Number) {
    if cell < cell_count {
        for (var word = 0u; word < CELL_WORDS; word++) { // unroll
            coded[part_start(part) + cell * CELL_WORDS + word] = numbers[word];
        }
    }
}

// Returns the indices of a cell, and stores its corrections.
fn map_cell(cell: u32, stored: Number) -> Number {
    var indices = ZERO;
    var corrections = ZERO;
    for (var place = 0u; place < PER_CELL; place++) {
        let key = key_of_stored(number_in(stored, place));
        let index = index_of(key);
        indices |= cell_with(index, place);
        if !is_exact() && cell * PER_CELL + place < number_count {
            corrections |= cell_with(minus(key, key_of(index)), place);
        }
    }
    if !is_exact() {
        store_cell(CORRECTIONS, cell, corrections);
        has_corrections |= any(corrections != ZERO);
    }
    return indices;
}

// Whether an index is so cheap to make that it need not be stored for its neighbours.
fn is_cheap() -> bool {
    return mapping.kind < DICTIONARY && is_exact();
}

// This thread's cells, which are WORKGROUP apart, as they are stored. The first is at this byte of the block.
fn load_cells(byte: i32) -> array<Number, ITEMS> {
    var cells: array<Number, ITEMS>;
    if (input_start + u32(byte)) % 4u == 0u {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            cells[item] = load_stored(byte, item * WORKGROUP, true);
        }
    } else {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            cells[item] = load_stored(byte, item * WORKGROUP, false);
        }
    }
    return cells;
}

// These mappings are long, so the loop stays rolled. It rotates the array, which can then stay in registers.
fn store_indices(first: u32) {
    var cells = load_cells(i32(first * CELL_BYTES));
    for (var turn = 0u; turn < hidden_count(ITEMS); turn++) {
        store_cell(INDICES, first + turn * WORKGROUP, map_cell(first + turn * WORKGROUP, cells[0]));
        for (var item = 0u; item < ITEMS - 1u; item++) { // unroll
            cells[item] = cells[item + 1u];
        }
    }
}

fn stored_indices(byte: i32) -> array<Number, ITEMS> {
    var cells: array<Number, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let word = part_start(INDICES) + u32(byte >> 2u) + item * WORKGROUP * CELL_WORDS;
        let pair = Number(coded[word], coded[word + 1u]);
        cells[item] = select(Number(word_across(pair.x, pair.y, u32(byte)), 0u), pair, WIDE);
    }
    return cells;
}

// One index of a cell. The bits above a narrow one's width mean nothing. The commonest cases have code of their own.
fn indices_in(cell: Number, place: u32, case_number: u32) -> Number {
    var index = select(Number(cell.x >> (place * WIDTH % 32u), 0u), cell, WIDE);
    if case_number == TRANSLATION {
        index = select(index - stored_origin(), minus(index, stored_origin()), WIDE);
    } else if case_number == PLAIN_FLOATS {
        index = minus(key_of_float(wrapped(index)), mapping.offset);
    } else if case_number == OTHER {
        index = simple_index_of(key_of_stored(wrapped(index)));
    }
    return index;
}

// Adds the indices that are so many bytes before each of this thread's cells, times a signed weight. Before the block,
// all is 0. If it `may_shift`, a constant that all terms share cancels in the sum, and need not be taken off.
fn add_term(sums: ptr<function, array<Number, SUMS>>, start: u32, bytes: u32, weight: u32, may_shift: bool) {
    let byte = i32((start + thread) * CELL_BYTES - bytes);
    var cells: array<Number, ITEMS>;
    if is_cheap() {
        cells = load_cells(byte);
    } else {
        cells = stored_indices(byte);
    }
    var own_case = select(select(OTHER, PLAIN_FLOATS, is_plain()), TRANSLATION, is_translation());
    if !is_cheap() || (may_shift && is_translation()) {
        own_case = ALREADY_MAPPED;
    }
    var indices: array<Number, SUMS>;
    for (var case_number = 0u; case_number < OTHER + 1u; case_number++) { // unroll
        if case_number == own_case {
            for (var at = 0u; at < SUMS; at++) { // unroll
                indices[at] = indices_in(cells[at / PER_CELL], at % PER_CELL, case_number);
            }
        }
    }
    if start * CELL_BYTES < bytes {
        for (var at = 0u; at < SUMS; at++) { // unroll
            let after_first = at / PER_CELL * WORKGROUP * CELL_BYTES + at % PER_CELL * WIDTH / 8u;
            indices[at] = select(indices[at], ZERO, byte + i32(after_first) < 0);
        }
    }
    let wide_weight = Number(weight, u32(i32(weight) >> 31u));
    for (var at = 0u; at < SUMS; at++) { // unroll
        (*sums)[at] = select((*sums)[at] + indices[at] * weight, plus((*sums)[at], times(indices[at], wide_weight)), WIDE);
    }
}

// The coefficient of z^power in (1 − z)^order. Each hexadecimal digit below is one of a row of Pascal's triangle.
fn weight_of(order: u32, power: u32) -> u32 {
    let row = select(select(0x14641u, 0x15aa51u, order == 5u), vec4(0x1u, 0x11u, 0x121u, 0x1331u)[order % 4u], order < 4u);
    return (row >> (4u * power)) % 16u * (1u - power % 2u * 2u);
}

fn store_residuals(start: u32, predictor: Predictor) {
    let reach = dot(predictor.orders, predictor.strides) * (WIDTH / 8u);
    let may_shift = reach > 0u && start * CELL_BYTES >= reach;
    var sums: array<Number, SUMS>;
    for (var up = 0u; up <= predictor.orders.y; up++) {
        for (var left = 0u; left <= predictor.orders.x; left++) {
            let bytes = dot(vec2(left, up), predictor.strides) * (WIDTH / 8u);
            let weight = weight_of(predictor.orders.x, left) * weight_of(predictor.orders.y, up);
            add_term(&sums, start, bytes, weight, may_shift);
        }
    }
    for (var item = 0u; item < ITEMS; item++) { // unroll
        var cell = ZERO;
        for (var place = 0u; place < PER_CELL; place++) { // unroll
            cell |= cell_with(wrapped(sums[item * PER_CELL + place]), place);
        }
        store_cell(RESIDUALS, start + item * WORKGROUP + thread, cell);
    }
}

fn main(group: u32) {
    let job = load_job(group);
    if job.coding != NUMBERS {
        return;
    }
    open_block(job, params.number_type);
    let predictor = read_model();
    mapping.inverse = Number(coded[area + INVERSE], coded[area + INVERSE + 1u]);
    for (var start = 0u; start < cell_count && !is_cheap(); start += TILE) {
        store_indices(start + thread);
    }
    storageBarrier();
    for (var start = 0u; start < cell_count; start += TILE) {
        store_residuals(start, predictor);
    }
    let threads_with_corrections = block_reduce(u32(has_corrections));
    if thread == 0u {
        coded[area + HAS_CORRECTIONS] = threads_with_corrections;
    }
}
