// Each workgroup decodes one block of rANS. `ans/decode.rs` is its twin.
//
// First thread s reads symbol s of the table, and the workgroup builds the map from slots to symbols. Then each warp
// decodes one stream, and each lane writes whole words of it. A checksum is easily forged, so nothing in the payload is
// trusted. A stream is sound only if it ends with every state where the encoder began, and with no word left over.

import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::thread;
import upsweep_gpu::block::warp::prepare_ballots;
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::output_bytes::store_bytes;
import package::compress::faults::{BAD_PAYLOAD, note_damage, open_payload, payload_word, payload_words, report_damage};
import package::compress::job::{ANS, BLOCK_LEN, Job, load_job};
import package::rans::slots::{Popped, fill_coarse_slots, fill_slots, pop_coarse_symbol, pop_symbol, set_range};
import package::rans::step::{COARSE_UNIT, LANES, SLOTS};
import package::rans::stream_reader::{close_stream, has_halves, open_stream, prefetch_halves, refill};
import package::rans::streams::{
    ROW_LEN, STREAM_LEN, SYMBOLS, stream_count, stream_len, stream_start, stream_words, table_words,
};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> coded: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> reports: array<atomic<u32>>;

struct Params {
    groups: u32,
    coded_offset: u32,
    output_offset: u32,
    reports_offset: u32,
}

// The rows that are decoded between one prefetch and the next.
const ROWS_AHEAD = 8u;

const TABLE_LEN = SLOTS / 4u;

// How many of the table's frequencies are not multiples of COARSE_UNIT.
var<workgroup> fine_frequencies: u32;

fn table_half(half: u32) -> u32 {
    return (payload_word(SYMBOLS / 32u + half / 2u) >> (half % 2u * 16u)) & 0xffffu;
}

// Sets each symbol's range of slots, and returns how many symbols occur.
fn read_table() -> u32 {
    let is_present = (payload_word(thread / 32u) >> (thread % 32u)) & 1u;
    let ranked = block_scan(is_present);
    let frequency = table_half(ranked.exclusive) * is_present;
    let slots = block_scan(frequency);
    set_range(slots.exclusive, frequency);
    let fine = block_scan(u32(frequency % COARSE_UNIT != 0u)).aggregate;
    if thread == 0u {
        fine_frequencies = fine;
    }
    note_damage(slots.aggregate != SLOTS || (is_present != 0u && frequency - 1u >= SLOTS - 1u));
    return ranked.aggregate;
}

// Where this warp's stream starts in the payload, and its number of half words.
fn find_stream(present: u32, len: u32) -> vec2<u32> {
    var own = vec2(0u);
    var at = table_words(present, len);
    for (var stream = 0u; stream < stream_count(len); stream++) {
        let halves = table_half(present + stream);
        own = select(own, vec2(at, halves), stream == thread / LANES);
        at += stream_words(halves);
    }
    note_damage(at != payload_words);
    return own;
}

fn decode_word(state: ptr<function, u32>, has_row: bool, is_coarse: bool) -> u32 {
    var word = 0u;
    for (var byte = 0u; byte < 4u; byte++) { // unroll
        var popped: Popped;
        if is_coarse {
            popped = pop_coarse_symbol(*state);
        } else {
            popped = pop_symbol(*state);
        }
        word |= popped.symbol << (8u * byte);
        *state = refill(popped.state, has_row);
    }
    return word;
}

// For a coarse table, and a block that is whole and aligned. The loop then needs no tests.
fn decode_whole_stream(job: Job, stream: vec2<u32>) {
    var state = open_stream(stream.x, stream.y, true);
    let first = (params.output_offset + job.content + stream_start()) / 4u + thread % LANES;
    for (var start = 0u; start < STREAM_LEN / 4u; start += ROWS_AHEAD * LANES) {
        prefetch_halves();
        for (var row = 0u; row < ROWS_AHEAD; row++) { // unroll
            atomicStore(&output[first + start + row * LANES], decode_word(&state, true, true));
        }
    }
    close_stream(state);
}

fn decode_stream(job: Job, stream: vec2<u32>) {
    let len = stream_len(job.len);
    let lane = thread % LANES;
    var state = open_stream(stream.x, stream.y, len > 0u);
    let first_byte = params.output_offset + job.content + stream_start() + 4u * lane;
    let in_whole_words = select(0u, len - len % ROW_LEN, first_byte % 4u == 0u);
    var last_state = state;
    for (var start = 0u; start < min(job.len, STREAM_LEN); start += ROWS_AHEAD * ROW_LEN) {
        prefetch_halves();
        for (var at = start; at < start + ROWS_AHEAD * ROW_LEN; at += ROW_LEN) {
            let has_row = (at < len) & has_halves();
            let word = decode_word(&state, has_row, false);
            last_state = select(last_state, state, has_row);
            if at < in_whole_words {
                atomicStore(&output[(first_byte + at) / 4u], word);
            } else if at + 4u * lane < len {
                store_bytes(first_byte + at, word, min(len - at - 4u * lane, 4u));
            }
        }
    }
    close_stream(last_state);
}

fn main(group: u32) {
    let job = load_job(group);
    if job.coding != ANS {
        return;
    }
    open_payload(job);
    prepare_ballots();
    let stream = find_stream(read_table(), job.len);
    let is_whole = job.len == BLOCK_LEN && (params.output_offset + job.content) % 4u == 0u;
    if workgroupUniformLoad(&fine_frequencies) == 0u && is_whole {
        fill_coarse_slots();
        decode_whole_stream(job, stream);
    } else {
        fill_slots();
        decode_stream(job, stream);
    }
    report_damage(job, BAD_PAYLOAD);
}
