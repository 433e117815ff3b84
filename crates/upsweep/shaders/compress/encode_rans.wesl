// Each workgroup codes one block by order-0 rANS. `ans/encode.rs` is its twin.
//
// First the workgroup counts the block's bytes and builds the table, with thread s looking after symbol s. Then each of
// its eight warps codes one stream, from its last row to its first, since rANS decodes in the opposite order. The table
// and the streams are staged in `coded`, for `pack.wesl` to join.

import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::block::warp::{prepare_ballots, warp_ballot, warp_barrier};
import upsweep_gpu::util::input_bytes::{
    can_load_vectors, input_bytes, input_start, load_bytes, load_item, open_input_bytes,
};
import package::compress::job::{ANS, RUNS_8, load_job};
import package::compress::staging::{finish_job, piece_start};
import package::histogram::counters::{clear_counters, counters, flush_counters, increment};
import package::rans::normalize::{SlotRange, normalize};
import package::rans::step::{LANES, LOWEST_STATE, EncoderSymbol, encode_step, encoder_symbol, is_full, rank_in_ballot};
import package::rans::streams::{
    ROW_LEN, STREAM_LEN, SYMBOLS, stream_count, stream_len, stream_start, stream_words, table_words,
};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> sizes: array<u32>;
@group(0) @binding(3) var<storage, read_write> coded: array<u32>;

struct Params {
    groups: u32,
    input_offset: u32,
}

// The shape of the counters, for `histogram/counters.wesl`.
const COUNTERS = SYMBOLS;
const COPIES = 8u;

const CHANNELS = 1u;

var<workgroup> symbols: array<EncoderSymbol, SYMBOLS>;
// The largest count, above the inverse of its symbol. The commonest symbol pads the last row, where it costs least.
var<workgroup> commonest: atomic<u32>;
var<workgroup> stream_halves: array<u32, WORKGROUP / LANES>;
var<private> own_count: u32;

// There are as many counters as threads, so each thread is given the count of its own symbol.
fn add_to_output(slot: u32, amount: u32) {
    own_count = amount;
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

// Once the symbols are counted, the counters' memory becomes a ring for each warp. Half words collect there until the
// warp can write a whole row of them at once.
const RING = SYMBOLS * COPIES / (WORKGROUP / LANES);

fn in_ring(half: u32) -> u32 {
    return (thread / LANES * RING) | (half % RING);
}

fn pair_in_ring(half: u32) -> u32 {
    return (atomicLoad(&counters[in_ring(half)]) & 0xffffu) | (atomicLoad(&counters[in_ring(half) + 1u]) << 16u);
}

// This thread's word of a row, filled with `padding` past the stream's end.
fn load_word(row: u32, len: u32, padding: u32) -> u32 {
    let at = row * ROW_LEN + 4u * (thread % LANES);
    if at >= len {
        return padding;
    }
    return load_bytes(stream_start() + at) | select(padding << (8u * (len - at)), 0u, at + 4u <= len);
}

fn encode_stream(block_len: u32, start: u32, padding: u32) {
    let len = stream_len(block_len);
    let lane = thread % LANES;
    var state = LOWEST_STATE;
    var halves = 0u;
    var flushed = 0u;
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
            let symbol = symbols[(word >> (24u - 8u * byte)) & 0xffu];
            let full = has_row & is_full(state, symbol);
            let votes = warp_ballot(full);
            // Lanes with nothing to give write to a place that has been flushed, which costs less than a branch.
            atomicStore(&counters[in_ring(select(flushed - 1u, halves + rank_in_ballot(votes), full))], state);
            halves += countOneBits(votes);
            state = encode_step(select(state, state >> 16u, full), symbol);
        }
        state = select(LOWEST_STATE, state, has_row);
        warp_barrier(LANES);
        for (; halves - flushed >= 2u * LANES; flushed += 2u * LANES) {
            coded[start + LANES + flushed / 2u + lane] = pair_in_ring(flushed + 2u * lane);
        }
        warp_barrier(LANES);
        word = next;
    }
    let half = flushed + 2u * lane;
    if half < halves {
        coded[start + LANES + half / 2u] = pair_in_ring(half) & select(0xffffu, 0xffffffffu, half + 1u < halves);
    }
    if len > 0u {
        coded[start + lane] = state;
    }
    if lane == 0u {
        stream_halves[thread / LANES] = halves;
    }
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
    if job.len == 0u {
        return;
    }
    open_input_bytes(job.content, job.len);
    count_symbols();
    let top = workgroupUniformLoad(&commonest);
    let padding = 255u - top % 256u;
    // rANS cannot give a symbol every slot, so a block of one symbol becomes a single run.
    if top >> 8u == job.len {
        if thread == 0u {
            coded[piece_start(job, 0u)] = ((job.len - 1u) << 8u) | padding;
            finish_job(group, job, RUNS_8, 1u);
        }
        return;
    }

    let range = normalize(own_count, job.len);
    symbols[thread] = encoder_symbol(range.start, range.frequency);
    workgroupBarrier();
    encode_stream(job.len, piece_start(job, 1u + thread / LANES), padding * 0x01010101u);
    workgroupBarrier();
    store_table(piece_start(job, 0u), range, job.len);

    if thread == 0u {
        var words = table_words(range.present, job.len);
        for (var stream = 0u; stream < stream_count(job.len); stream++) {
            coded[job.coded + stream] = words;
            words += stream_words(stream_halves[stream]);
        }
        finish_job(group, job, ANS, words);
    }
}
