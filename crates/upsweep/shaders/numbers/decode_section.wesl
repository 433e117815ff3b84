// Decodes one section into the block's part of the output. `section/decode.rs` is its twin.
//
// First thread t reads the weight of token t, and the workgroup builds the table. Then each warp decodes one stream,
// and each lane writes whole cells of it.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::block::warp::{is_own_turn, warp_turns};
import package::compress::faults::{note_damage, payload_word, payload_words};
import package::numbers::block_cells::{load_cell, store_cell};
import package::numbers::model::{broadcast, model_pair};
import package::numbers::number::{
    CELL_BYTES, CELL_WORDS, ONE, WIDE, ZERO, Number, cell_of_copies, cell_sum, cell_with, plus, shifted_left, width,
    wrapped,
};
import package::numbers::section::{
    BITMAP_WORDS, CHUNK_BITS, ESCAPE, FINE_MANTISSA, HEAD_WORDS, MOST_STREAMS, MOST_WEIGHT, Tokens, base_of,
    count_of, most_chunks, raw_bits_of, rows_of_stream, table_words,
};
import package::rans::normalize::normalize;
import package::rans::slots::{fill_slots, pop_symbol, set_range, table};
import package::rans::step::{LANES, SLOTS};
import package::rans::stream_reader::{close_stream, has_halves, open_stream, prefetch_halves, refill};
import package::rans::streams::{SYMBOLS, stream_words};

// After the slots, the table has each token's number of raw bits, and each word of its base.
const RAW_BITS = SLOTS / 4u;
const BASES = RAW_BITS + SYMBOLS;

var<private> tokens: Tokens;

// Fills the table of slots from the bitmap at this word of the payload, and returns how many tokens occur.
fn read_table(bitmap: u32) -> u32 {
    let is_present = (payload_word(bitmap + thread / 32u) >> (thread % 32u)) & 1u;
    let ranked = block_scan(is_present);
    let weights = payload_word(bitmap + BITMAP_WORDS + ranked.exclusive / 4u);
    let weight = ((weights >> (ranked.exclusive % 4u * 8u)) & 0xffu) * is_present;
    let count = count_of(min(weight, MOST_WEIGHT));
    let total = block_reduce(count);
    let range = normalize(count, total, 1u);
    set_range(range.start, range.frequency);
    table[RAW_BITS + thread] = min(raw_bits_of(tokens, thread), width) * is_present;
    for (var word = 0u; word < CELL_WORDS; word++) { // unroll
        table[BASES + word * SYMBOLS + thread] = base_of(tokens, thread)[word];
    }
    fill_slots();
    let fits = weight - 1u < MOST_WEIGHT && (thread == ESCAPE || raw_bits_of(tokens, thread) < width);
    note_damage(ranked.aggregate < 2u || total >= 1u << 18u || (is_present != 0u && !fits));
    return ranked.aggregate;
}

// No token of the table has more than `chunks` of raw bits.
fn pop_number(state: ptr<function, u32>, chunks: u32, has_row: bool) -> Number {
    let popped = pop_symbol(*state);
    *state = refill(popped.state, has_row);
    var number = Number(table[BASES + popped.symbol], select(0u, table[BASES + SYMBOLS + popped.symbol], WIDE));
    var left = table[RAW_BITS + popped.symbol];
    for (var chunk = 0u; chunk < (8u * CELL_BYTES + CHUNK_BITS - 1u) / CHUNK_BITS; chunk++) { // unroll
        if chunk < chunks {
            let taken = min(left, CHUNK_BITS);
            let rest = *state >> taken;
            number = plus(number, shifted_left(ONE * (*state - (rest << taken)), chunk * CHUNK_BITS));
            left -= taken;
            *state = refill(rest, has_row);
        }
    }
    return number;
}

fn put_cell(cell: u32, numbers: Number, adds: bool) {
    if adds {
        store_cell(cell, cell_sum(load_cell(cell), numbers));
    } else {
        store_cell(cell, numbers);
    }
}

// `stream` is where this warp's stream starts in the payload, and its number of half words.
fn decode_stream(stream: vec2<u32>, streams: u32, rows: u32, bits: u32, adds: bool) {
    let own = rows_of_stream(thread / LANES, streams, rows);
    let turns = warp_turns(own.y, (rows + streams - 1u) / streams);
    let chunks = most_chunks(table[RAW_BITS + thread]);
    var state = open_stream(stream.x, stream.y, thread / LANES < streams);
    var last_state = state;
    for (var row = 0u; row < turns; row++) {
        if row % 4u == 0u {
            prefetch_halves();
        }
        let has_row = is_own_turn(row, own.y) & has_halves();
        var numbers = ZERO;
        for (var place = 0u; place * bits < 32u; place++) {
            numbers |= cell_with(pop_number(&state, chunks, has_row), place);
        }
        last_state = select(last_state, state, has_row);
        if is_own_turn(row, own.y) {
            put_cell((own.x + row) * LANES + thread % LANES, numbers, adds);
        }
    }
    close_stream(last_state);
}

fn fill_with_centre(rows: u32, adds: bool) {
    for (var first = 0u; first < rows * LANES; first += WORKGROUP) {
        put_cell(first + thread, cell_of_copies(tokens.centre), adds);
    }
}

// Decodes the section at the word `start` of the payload, for a block of `len` bytes, and returns the word after it. If
// it `adds`, its numbers are added to those that the block has. Every thread must call it.
fn decode_section(start: u32, len: u32, bits: u32, adds: bool) -> u32 {
    let head = broadcast(vec4(payload_word(start))).x;
    let streams = min(head % 256u, MOST_STREAMS);
    let mantissa = clamp(head / 256u, 1u, FINE_MANTISSA);
    note_damage(head != mantissa * 256u + streams);
    tokens = Tokens(wrapped(model_pair(start + 1u)), wrapped(model_pair(start + 3u)), mantissa);
    let rows = (len + LANES * CELL_BYTES - 1u) / (LANES * CELL_BYTES);

    var end = start + HEAD_WORDS;
    if streams == 0u {
        fill_with_centre(rows, adds);
    } else {
        end = start + table_words(read_table(start + HEAD_WORDS), streams);
        let sizes = end - streams;
        var own = vec2(0u);
        for (var stream = 0u; stream < streams; stream++) {
            let halves = min(payload_word(sizes + stream), 2u * payload_words);
            own = select(own, vec2(end, halves), stream == thread / LANES);
            end += stream_words(halves);
        }
        decode_stream(own, streams, rows, bits, adds);
    }
    return end;
}
