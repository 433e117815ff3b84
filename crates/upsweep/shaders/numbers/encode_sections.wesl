// The last step of coding numbers. Each workgroup codes one block's residuals, and then its corrections if it has any.
// `section/encode.rs` is its twin.
//
// As with bytes, the workgroup counts the tokens and builds the table, with thread t looking after token t. Each warp
// then codes one stream, from its last row to its first. A section that is small has fewer streams, and leaves some
// warps with nothing to do.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::block::warp::{is_own_turn, prepare_ballots, warp_turns};
import package::compress::job::{NUMBERS, Job, load_job};
import package::compress::staging::{finish_job, list_piece};
import package::histogram::counters::{clear_counters, counters, flush_counters, increment_if};
import package::numbers::areas::{
    HAS_CORRECTIONS, MODEL, TABLES, TABLE_WORDS, WIDTH, area, part_start, place_block, section_space,
};
import package::numbers::model::{all_agree, broadcast, model_words, read_model};
import package::numbers::number::{
    CELL_BYTES, CELL_WORDS, WIDE, ZERO, Number, cell_with, minus, number_in, shifted_right, wrapped,
};
import package::numbers::section::{
    BITMAP_WORDS, CHUNK_BITS, HEAD_WORDS, MOST_STREAMS, Tokens, count_of, most_chunks, raw_bits_of, rows_of_stream,
    table_words, token_of, weight_of,
};
import package::rans::normalize::{SlotRange, cost_of, normalize};
import package::rans::step::{LANES, LOWEST_STATE, encoder_symbol};
import package::rans::stream_writer::{
    finish_stream, flush_stream, own_count, push_raw, push_symbol, stream_halves, symbols,
};
import package::rans::streams::stream_words;
@publish import upsweep_gpu::block::sum::{Value, combine, identity};
@publish import package::rans::stream_writer::{CHANNELS, COPIES, COUNTERS, add_to_output};

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> sizes: array<u32>;
@group(0) @binding(2) var<storage, read_write> coded: array<u32>;

struct Params {
    groups: u32,
}

const PER_CELL = 8u * CELL_BYTES / WIDTH;
const CHUNKS = (WIDTH + CHUNK_BITS - 1u) / CHUNK_BITS;
// A section has a stream for each so many bytes.
const BYTES_PER_STREAM = 6144u;

// A token's number of raw bits goes in the bits of its `range` that rANS leaves free.
const RAW_BITS_SHIFT = 12u;

// The section that is being coded: its tokens, and where its numbers are staged.
var<private> tokens: Tokens;
var<private> source: u32;

fn model_word(at: u32) -> u32 {
    return coded[area + MODEL + at];
}

// A cell outside the block means nothing. The kernel's bounds checks make it safe to load one.
fn load_cell(cell: u32) -> Number {
    return Number(coded[source + cell * CELL_WORDS], select(0u, coded[source + cell * CELL_WORDS + u32(WIDE)], WIDE));
}

// Past the end of the block, the last row is filled with the centre.
fn fill_last_row(rows: u32, len: u32) {
    let cell = (rows - 1u) * LANES + thread;
    if thread < LANES && (cell + 1u) * PER_CELL > len {
        var numbers = ZERO;
        for (var place = 0u; place < PER_CELL; place++) {
            let number = select(tokens.centre, number_in(load_cell(cell), place), cell * PER_CELL + place < len);
            numbers |= cell_with(number, place);
        }
        for (var word = 0u; word < CELL_WORDS; word++) { // unroll
            coded[source + cell * CELL_WORDS + word] = numbers[word];
        }
    }
    storageBarrier();
}

// The bits above a narrow distance's width mean nothing.
fn distance_in(cell: Number, place: u32) -> Number {
    return select(Number((cell.x >> (place * WIDTH % 32u)) - tokens.centre.x, 0u), minus(cell, tokens.centre), WIDE);
}

fn count_tokens(rows: u32) {
    workgroupBarrier();
    clear_counters();
    workgroupBarrier();
    for (var start = 0u; start < rows * LANES; start += TILE) {
        var cells: array<Number, ITEMS>;
        for (var item = 0u; item < ITEMS; item++) { // unroll
            cells[item] = load_cell(start + item * WORKGROUP + thread);
        }
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let is_inside = start + item * WORKGROUP + thread < rows * LANES;
            for (var place = 0u; place < PER_CELL; place++) { // unroll
                increment_if(token_of(tokens, distance_in(cells[item], place)), is_inside);
            }
        }
    }
    workgroupBarrier();
    own_count = 0u;
    flush_counters();
}

// This thread's token's weight. rANS cannot give a token every slot, so one that is alone is given a neighbour.
fn own_weight(total: u32) -> u32 {
    let only = block_reduce(select(0u, thread + 1u, own_count == total));
    return select(weight_of(own_count), 1u, only == (thread ^ 1u) + 1u);
}

// A power of two, so that the streams of a whole block are equally long. A section of only its centre has none.
fn count_streams(range: SlotRange, total: u32) -> u32 {
    let bits = cost_of(range) + 256u * raw_bits_of(tokens, thread);
    let bytes = block_reduce(own_count * bits) / (8u * 256u);
    let streams = min(1u << firstLeadingBit(max(bytes / BYTES_PER_STREAM, 1u)), MOST_STREAMS);
    return broadcast(vec4(select(streams, 0u, own_count == total))).x;
}

// The raw bits come after the token, a chunk at a time from the lowest, so they are coded first.
fn push_number(state: u32, distance: Number, chunks: u32, has_row: bool) -> u32 {
    let symbol = symbols[token_of(tokens, distance)];
    let raw_bits = select(0u, (symbol.range >> RAW_BITS_SHIFT) % 128u, has_row);
    var pushed = state;
    for (var back = 0u; back < CHUNKS; back++) { // unroll
        let first = (CHUNKS - 1u - back) * CHUNK_BITS;
        // Nearly every section has a lowest chunk, and pushing no bits changes nothing, so that one needs no branch.
        if first == 0u || first < chunks * CHUNK_BITS {
            let bits = min(max(raw_bits, first) - first, CHUNK_BITS);
            // Both masks are the same. `push_raw` needs `1u << bits` too, which makes that form cheaper. But FXC can
            // swap it with a neighbouring shift, so chunks that are shifted take the other.
            let mask = select((1u << bits) - 1u, 0x7fffu >> (CHUNK_BITS - bits), first > 0u);
            pushed = push_raw(pushed, shifted_right(distance, first).x & mask, bits);
        }
    }
    return select(state, push_symbol(pushed, symbol, has_row), has_row);
}

fn encode_stream(start: u32, streams: u32, rows: u32, chunks: u32) {
    let own = rows_of_stream(thread / LANES, streams, rows);
    let turns = warp_turns(own.y, (rows + streams - 1u) / streams);
    var state = LOWEST_STATE;
    let first_cell = own.x * LANES + thread % LANES;
    var next = load_cell(first_cell + (turns - 1u) * LANES);
    for (var left = turns; left > 0u; left--) {
        let numbers = next;
        // The next row is loaded now, so that it arrives while this one is coded.
        next = load_cell(first_cell + (left - 2u) * LANES);
        for (var back = 0u; back < PER_CELL; back++) { // unroll
            state = push_number(state, distance_in(numbers, PER_CELL - 1u - back), chunks, is_own_turn(left - 1u, own.y));
        }
        flush_stream(start);
    }
    finish_stream(start, state, thread / LANES < streams);
}

// The bitmap and the weights are gathered in the counters' memory, since threads share their words.
fn store_table(start: u32, range: SlotRange, weight: u32, streams: u32) {
    workgroupBarrier();
    atomicStore(&counters[thread], 0u);
    workgroupBarrier();
    if weight > 0u {
        atomicOr(&counters[thread / 32u], 1u << (thread % 32u));
        atomicOr(&counters[BITMAP_WORDS + range.rank / 4u], weight << (range.rank % 4u * 8u));
    }
    if thread < streams {
        atomicStore(&counters[BITMAP_WORDS + (range.present + 3u) / 4u + thread], stream_halves[thread]);
    }
    workgroupBarrier();
    if HEAD_WORDS + thread < table_words(range.present, streams) {
        coded[start + HEAD_WORDS + thread] = atomicLoad(&counters[thread]);
    }
}

fn encode_section(job: Job, section: u32) {
    let table = area + TABLES + section * TABLE_WORDS;
    let head = broadcast(vec4(coded[table])).x;
    let centre = wrapped(Number(coded[table + 1u], coded[table + 2u]));
    tokens = Tokens(centre, wrapped(Number(coded[table + 3u], coded[table + 4u])), head >> 8u);
    source = part_start(section + 1u);
    let rows = (job.len + LANES * CELL_BYTES - 1u) / (LANES * CELL_BYTES);

    fill_last_row(rows, job.len / (WIDTH / 8u));
    count_tokens(rows);
    let weight = own_weight(rows * LANES * PER_CELL);
    let range = normalize(count_of(weight), block_reduce(count_of(weight)), 1u);
    let raw_bits = select(0u, raw_bits_of(tokens, thread), weight > 0u);
    symbols[thread] = encoder_symbol(range.start | (raw_bits << RAW_BITS_SHIFT), range.frequency);
    let chunks = most_chunks(raw_bits);
    let streams = count_streams(range, rows * LANES * PER_CELL);
    let space = section_space() / max(streams, 1u);
    if streams > 0u {
        encode_stream(part_start(section) + thread / LANES * space, streams, rows, chunks);
    }
    store_table(table, range, weight, streams);

    if thread == 0u {
        coded[table] = head | streams;
        list_piece(job, table, table_words(range.present, streams));
        for (var stream = 0u; stream < MOST_STREAMS; stream++) {
            if stream < streams {
                list_piece(job, part_start(section) + stream * space, stream_words(stream_halves[stream]));
            }
        }
    }
    // The next section's streams take the place of this one's numbers.
    storageBarrier();
}

fn main(group: u32) {
    let job = load_job(group);
    if job.coding != NUMBERS {
        return;
    }
    place_block(job);
    prepare_ballots();
    read_model();
    if thread == 0u {
        list_piece(job, area + MODEL, model_words());
    }
    let sections = 1u + u32(all_agree(coded[area + HAS_CORRECTIONS] != 0u));
    for (var section = 0u; section < sections; section++) {
        encode_section(job, section);
    }
    if thread == 0u {
        finish_job(group, job, NUMBERS);
    }
}
