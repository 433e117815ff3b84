// Each workgroup codes one block by order-0 rANS. `ans/encode.rs` is its twin.
//
// First the workgroup counts the block's bytes and builds the table, with thread s looking after symbol s. Then each of
// its eight warps codes one stream, from its last row to its first, since rANS decodes in the opposite order. The table
// and the streams are staged in `coded`, for `pack.wesl` to join.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::block::warp::prepare_ballots;
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::input_bytes::{
    can_load_vectors, input_bytes, input_start, load_bytes, load_item, open_input_bytes,
};
import package::compress::job::{ANS, BLOCK_LEN, RUNS_8, UNUSED, Job, load_job};
import package::compress::staging::{LIST_WORDS, finish_job, list_piece};
import package::histogram::counters::{clear_counters, counters, flush_counters, increment};
import package::rans::normalize::{SlotRange, cost_of, normalize};
import package::rans::step::{LANES, LOWEST_STATE, encoder_symbol};
import package::rans::stream_writer::{finish_stream, flush_stream, own_count, push_symbol, stream_halves, symbols};
import package::rans::streams::{
    ROW_LEN, STREAM_LEN, SYMBOLS, stream_count, stream_len, stream_start, stream_words, table_words,
};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};
@publish import package::rans::stream_writer::{CHANNELS, COPIES, COUNTERS, add_to_output};

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> sizes: array<u32>;
@group(0) @binding(3) var<storage, read_write> coded: array<u32>;

struct Params {
    groups: u32,
    input_offset: u32,
    // COARSE_UNIT if the table may be coarse, and otherwise 1.
    unit: u32,
}

// The most words of a table, and of a stream.
const TABLE_WORDS = 140u;
const STREAM_WORDS = 6688u;

// The largest count, above the inverse of its symbol. The commonest symbol pads the last row, where it costs least.
var<workgroup> commonest: atomic<u32>;

fn table_start(job: Job) -> u32 {
    return job.coded + LIST_WORDS;
}

fn staged_stream(job: Job, stream: u32) -> u32 {
    return table_start(job) + TABLE_WORDS + stream * STREAM_WORDS;
}

fn count_symbols() {
    clear_counters();
    prepare_ballots();
    if thread == 0u {
        atomicStore(&commonest, 0u);
    }
    workgroupBarrier();
    let whole = select(0u, input_bytes / (4u * TILE), can_load_vectors());
    for (var tile = 0u; tile < whole; tile++) {
        var words: array<u32, ITEMS>;
        for (var item = 0u; item < ITEMS; item++) {
            words[item] = input[input_start / 4u + thread + tile * TILE + item * WORKGROUP];
        }
        for (var item = 0u; item < ITEMS; item++) { // unroll
            for (var byte = 0u; byte < 4u; byte++) {
                increment((words[item] >> (8u * byte)) & 0xffu);
            }
        }
    }
    for (var at = whole * 4u * TILE + thread; at < input_bytes; at += WORKGROUP) {
        increment(load_item(at));
    }
    workgroupBarrier();
    flush_counters();
    atomicMax(&commonest, (own_count << 8u) | (255u - thread));
}

// A coarse table decodes faster, so it is taken unless it costs over 1/64 more.
fn choose_range(len: u32) -> SlotRange {
    let fine = normalize(own_count, len, 1u);
    let coarse = normalize(own_count, len, params.unit);
    let fine_cost = block_reduce(own_count * cost_of(fine));
    if block_reduce(own_count * cost_of(coarse)) <= fine_cost + fine_cost / 64u {
        return coarse;
    }
    return fine;
}

// This thread's word of a row, filled with `padding` past the stream's end.
fn load_word(row: u32, len: u32, padding: u32) -> u32 {
    let at = row * ROW_LEN + 4u * (thread % LANES);
    if at >= len {
        return padding;
    }
    return load_bytes(stream_start() + at) | select(padding << (8u * (len - at)), 0u, at + 4u <= len);
}

// For a block that is whole and aligned. The loop then needs no tests.
fn encode_whole_stream(start: u32) {
    let first = (input_start + stream_start()) / 4u + thread % LANES;
    var state = LOWEST_STATE;
    var next = input[first + STREAM_LEN / 4u - LANES];
    for (var rows = STREAM_LEN / ROW_LEN; rows > 0u; rows--) {
        let word = next;
        // The next row is loaded now, so that it arrives while this one is coded.
        next = input[first + LANES * (max(rows, 2u) - 2u)];
        for (var byte = 0u; byte < 4u; byte++) { // unroll
            state = push_symbol(state, symbols[(word >> (24u - 8u * byte)) & 0xffu], true);
        }
        flush_stream(start);
    }
    finish_stream(start, state, true);
}

fn encode_stream(block_len: u32, start: u32, padding: u32) {
    let len = stream_len(block_len);
    let lane = thread % LANES;
    var state = LOWEST_STATE;
    let most_rows = (min(block_len, STREAM_LEN) + ROW_LEN - 1u) / ROW_LEN;
    let whole_rows = select(0u, len / ROW_LEN, input_start % 4u == 0u);
    let first_word = (input_start + min(stream_start(), input_bytes - 1u)) / 4u + select(0u, lane, whole_rows > 0u);
    var word = 0u;
    for (var rows = most_rows; rows > 0u; rows--) {
        if rows == most_rows || rows > whole_rows {
            word = load_word(rows - 1u, len, padding);
        }
        // The next row is loaded with no branch around it, so that it arrives while this one is coded.
        let next = input[first_word + LANES * select(0u, rows - 2u, rows - 2u < whole_rows)];
        let has_row = (rows - 1u) * ROW_LEN < len;
        for (var byte = 0u; byte < 4u; byte++) {
            state = push_symbol(state, symbols[(word >> (24u - 8u * byte)) & 0xffu], has_row);
        }
        state = select(LOWEST_STATE, state, has_row);
        flush_stream(start);
        word = next;
    }
    finish_stream(start, state, len > 0u);
}

// The bitmap and the half words are gathered in the counters' memory, since threads share their words.
fn store_table(start: u32, range: SlotRange, len: u32) {
    atomicStore(&counters[thread], 0u);
    workgroupBarrier();
    if range.frequency > 0u {
        atomicOr(&counters[thread / 32u], 1u << (thread % 32u));
        set_half(range.rank, range.frequency);
    }
    if thread < stream_count(len) {
        set_half(range.present + thread, stream_halves[thread]);
    }
    workgroupBarrier();
    if thread < table_words(range.present, len) {
        coded[start + thread] = atomicLoad(&counters[thread]);
    }
}

fn set_half(half: u32, value: u32) {
    atomicOr(&counters[SYMBOLS / 32u + half / 2u], value << (half % 2u * 16u));
}

fn main(group: u32) {
    let job = load_job(group);
    if job.len == 0u || job.coding != UNUSED {
        return;
    }
    open_input_bytes(job.content, job.len);
    count_symbols();
    let top = workgroupUniformLoad(&commonest);
    let padding = 255u - top % 256u;
    // rANS cannot give a symbol every slot, so a block of one symbol becomes a single run.
    if top >> 8u == job.len {
        if thread == 0u {
            coded[table_start(job)] = ((job.len - 1u) << 8u) | padding;
            list_piece(job, table_start(job), 1u);
            finish_job(group, job, RUNS_8);
        }
        return;
    }

    let range = choose_range(job.len);
    symbols[thread] = encoder_symbol(range.start, range.frequency);
    workgroupBarrier();
    if job.len == BLOCK_LEN && (params.input_offset + job.content) % 4u == 0u {
        encode_whole_stream(staged_stream(job, thread / LANES));
    } else {
        encode_stream(job.len, staged_stream(job, thread / LANES), padding * 0x01010101u);
    }
    workgroupBarrier();
    store_table(table_start(job), range, job.len);

    if thread == 0u {
        list_piece(job, table_start(job), table_words(range.present, job.len));
        for (var stream = 0u; stream < stream_count(job.len); stream++) {
            list_piece(job, staged_stream(job, stream), stream_words(stream_halves[stream]));
        }
        finish_job(group, job, ANS);
    }
}
