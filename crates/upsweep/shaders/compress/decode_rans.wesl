// Each workgroup decodes one block of rANS. `ans/decode.rs` is its twin.
//
// First thread s reads symbol s of the table, and the workgroup builds the map from slots to symbols. Then each warp
// decodes one stream, and each lane writes whole words of it. A checksum is easily forged, so nothing in the payload is
// trusted. A stream is sound only if it ends with every state where the encoder began, and with no word left over.

import upsweep_gpu::block::scan::{block_scan, temp_storage};
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::block::warp::{prepare_ballots, warp_ballot};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::output_bytes::store_bytes;
import package::compress::faults::{BAD_PAYLOAD, note_damage, payload_of, report_damage};
import package::compress::job::{ANS, FRAME_WORDS, Job, load_job};
import package::rans::step::{
    LANES, LOWEST_STATE, SLOTS, DecoderSymbol, decode_step, decoder_symbol, end_of, rank_in_ballot,
};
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

// For each slot, a byte that names the symbol that owns it. A word for each slot would spare a look-up,
// but then too few workgroups fit a multiprocessor.
var<workgroup> owners: array<u32, SLOTS / 4u>;
var<workgroup> symbols: array<DecoderSymbol, SYMBOLS>;

// The rows that are decoded between one prefetch and the next.
const ROWS_AHEAD = 8u;

var<private> payload: u32;
var<private> payload_words: u32;

fn payload_word(at: u32) -> u32 {
    return coded[payload + min(at, payload_words - 1u)];
}

fn table_half(half: u32) -> u32 {
    return (payload_word(SYMBOLS / 32u + half / 2u) >> (half % 2u * 16u)) & 0xffffu;
}

// Fills `symbols`, and returns how many of them occur.
fn read_table() -> u32 {
    let is_present = (payload_word(thread / 32u) >> (thread % 32u)) & 1u;
    let ranked = block_scan(is_present);
    let frequency = table_half(ranked.exclusive) * is_present;
    let slots = block_scan(frequency);
    symbols[thread] = decoder_symbol(slots.exclusive, frequency);
    note_damage(slots.aggregate != SLOTS || (is_present != 0u && frequency - 1u >= SLOTS - 1u));
    return ranked.aggregate;
}

// A slot's owner is the last symbol that starts at or before it.
fn owner_of(slot: u32) -> u32 {
    var owner = 0u;
    for (var bit = 0u; bit < 8u; bit++) { // unroll
        let next = owner + (SYMBOLS >> (bit + 1u));
        owner = select(owner, next, symbols[next].start <= slot);
    }
    return owner;
}

fn fill_owners() {
    for (var word = thread; word < SLOTS / 4u; word += WORKGROUP) {
        let first = owner_of(4u * word);
        var four = first * 0x01010101u;
        if end_of(symbols[first]) < 4u * word + 4u {
            four = first | (owner_of(4u * word + 1u) << 8u) | (owner_of(4u * word + 2u) << 16u)
                | (owner_of(4u * word + 3u) << 24u);
        }
        owners[word] = four;
    }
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

// Where the half words that are not yet taken end, in `coded`.
var<private> end: u32;

// Decodes four bytes. On NVIDIA this is bound by the one unit that does shifts, masks and comparisons, so it multiplies
// where it can. `raised` is the word that has the wanted half, with that half moved to the top.
fn decode_word(state: ptr<function, u32>, takes_words: bool) -> u32 {
    var word = 0u;
    for (var byte = 0u; byte < 4u; byte++) { // unroll
        let symbol = (owners[*state % SLOTS / 4u] >> (*state % 4u * 8u)) & 0xffu;
        word += symbol << (8u * byte);
        let popped = decode_step(*state, symbols[symbol]);
        let low = takes_words & (popped < LOWEST_STATE);
        let votes = warp_ballot(low);
        end -= countOneBits(votes);
        let half = end + rank_in_ballot(votes);
        let raised = coded[half / 2u] * (0x10000u - 0xffffu * half + 0x1fffeu * (half / 2u));
        *state = select(popped, popped * 0x10000u + (raised >> 16u), low);
    }
    return word;
}

fn decode_stream(job: Job, stream: vec2<u32>) {
    let len = stream_len(job.len);
    let lane = thread % LANES;
    var state = select(LOWEST_STATE, payload_word(stream.x + lane), len > 0u);
    note_damage(state < LOWEST_STATE || state >= 0x80000000u);
    let first_half = 2u * (payload + min(stream.x + LANES, payload_words));
    end = min(first_half + stream.y, 2u * (payload + payload_words));

    let first_byte = params.output_offset + job.content + stream_start() + 4u * lane;
    let in_whole_words = select(0u, len - len % ROW_LEN, first_byte % 4u == 0u);
    var last_state = state;
    var touched = 0u;
    for (var start = 0u; start < min(job.len, STREAM_LEN); start += ROWS_AHEAD * ROW_LEN) {
        // WGSL has no prefetch, so this loads the next half words. The store keeps the load from being dropped.
        temp_storage[thread] = touched;
        touched = payload_word(end / 2u - payload - 8u * (lane + 9u));
        for (var at = start; at < start + ROWS_AHEAD * ROW_LEN; at += ROW_LEN) {
            let has_row = (at < len) & (i32(end) >= i32(first_half));
            let word = decode_word(&state, has_row);
            last_state = select(last_state, state, has_row);
            if at < in_whole_words {
                atomicStore(&output[(first_byte + at) / 4u], word);
            } else if at + 4u * lane < len {
                store_bytes(first_byte + at, word, min(len - at - 4u * lane, 4u));
            }
        }
    }
    note_damage(last_state != LOWEST_STATE || end != first_half);
}

fn main(group: u32) {
    let job = load_job(group);
    if job.coding != ANS {
        return;
    }
    payload = payload_of(job);
    payload_words = job.words - FRAME_WORDS;
    prepare_ballots();
    let present = read_table();
    workgroupBarrier();
    fill_owners();
    workgroupBarrier();
    decode_stream(job, find_stream(present, job.len));
    report_damage(job, BAD_PAYLOAD);
}
