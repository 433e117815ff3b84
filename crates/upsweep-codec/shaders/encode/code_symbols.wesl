// Codes the symbols that `list_symbols.wesl` left, from the last to the first, since rANS is a stack. Each warp codes
// one packet into its staging area, for `pack.wesl`. `cpu/write.rs` is its twin.

import upsweep::rans::step::{LANES, LOWEST_STATE, EncoderSymbol, encode_step, encoder_symbol, is_full, rank_in_ballot};
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::block::warp::warp_ballot;
import upsweep_gpu::util::dispatch::params;
import package::coding::contexts::{ADAPTATION_TABLE, IDLE_TABLE, SYMBOLS, has_adaptations};
import package::coding::geometry::{CLASSES_START, DONE, INDEX_BITS, Band, has_sizes, states_start};
import package::coding::packet_warp::{
    SIDE, block_of, high_bits, join_warp, lane, last_ends, packet, state_bits, tile, tile_count, warp_sums,
};
import package::coding::tokens::unpack_row;
import package::encode::rate_control::{Round, open_round};
import package::encode::sections::MAY_SKIP;
import package::encode::staging::{HEAD_HALVES, STAGED_LENGTHS};

@group(0) @binding(0) var<storage, read_write> blocks: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> heads: array<u32>;
@group(0) @binding(2) var<storage, read_write> adaptations: array<u32>;
// Each symbol's first slot, above its frequency.
@group(0) @binding(3) var<storage, read_write> tables: array<u32>;
@group(0) @binding(4) var<storage, read_write> search: array<u32>;
@group(0) @binding(5) var<storage, read_write> staged: array<u32>;
@group(0) @binding(6) var<storage, read_write> raw: array<u32>;
// The words that each packet will have, or 0 if it is skipped.
@group(0) @binding(7) var<storage, read_write> lengths: array<u32>;

struct Params {
    band: Band,
    round: Round,
    groups: u32,
    staging_words: u32,
    raw_words: u32,
    frame_number: u32,
}

const IDLE = IDLE_TABLE * SYMBOLS;

// Whether the tile has any value but 0. Other tiles are left out of the packet.
var<private> is_present: bool;
var<private> state: u32;
var<private> halves: u32;

var<workgroup> packet_heads: array<atomic<u32>, WORKGROUP / LANES * HEAD_HALVES>;

fn head_of(first_row: u32) -> u32 {
    return select(IDLE * 0x10001u, heads[first_row / 8u], lane < tile_count);
}

fn load_symbol(symbol: u32) -> EncoderSymbol {
    let range = tables[symbol];
    return encoder_symbol(range >> 16u, range & 0xffffu);
}

// Codes a symbol. It returns the state before that if it was full, and otherwise a word that no state can be.
fn push(symbol: EncoderSymbol) -> u32 {
    let full = is_full(state, symbol);
    let before = state;
    state = encode_step(select(state, state >> 16u, full), symbol);
    return select(0x80000000u, before, full);
}

// A lane with no word stores to a spare one at the end of the area, which is faster than a branch.
fn store_word(word: u32) {
    let full = word < 0x80000000u;
    let votes = warp_ballot(full);
    let at = STAGED_LENGTHS + HEAD_HALVES + halves + rank_in_ballot(votes);
    staged[packet * params.staging_words + select(params.staging_words - LANES + lane, at, full)] = word;
    halves += countOneBits(votes);
}

fn encode_symbol(symbol: u32) {
    store_word(push(load_symbol(symbol)));
}

// The states' chain of steps comes first, so that no load or store holds it up.
fn encode_four(symbols: vec4<i32>) {
    var loaded: array<EncoderSymbol, 4u>;
    for (var at = 0u; at < 4u; at++) { // unroll
        loaded[at] = load_symbol(u32(symbols[3u - at]));
    }
    var words: array<u32, 4u>;
    for (var at = 0u; at < 4u; at++) { // unroll
        words[at] = push(loaded[at]);
    }
    for (var at = 0u; at < 4u; at++) { // unroll
        store_word(words[at]);
    }
}

fn code_block(number: u32) {
    let first_row = block_of(number).row;
    let head = head_of(first_row);
    atomicMax(&last_ends[number], head % SYMBOLS);
    let last_end = workgroupUniformLoad(&last_ends[number]);
    var next = blocks[first_row + clamp(last_end, 1u, SIDE) - 1u];
    for (var rows = min(last_end, SIDE); rows > 0u; rows--) {
        let row = unpack_row(select(vec4(IDLE * 0x10001u), next, rows <= head % SYMBOLS));
        next = blocks[first_row + max(rows, 2u) - 2u];
        if rows + 4u <= last_end {
            encode_four(row.right);
        }
        encode_four(row.left);
    }
    encode_symbol(head & 0xffffu);
    if has_sizes() {
        encode_symbol(head >> 16u);
    }
}

// Up to 16 bits of the packet's head, which is kept a half to a word.
fn set_head(bit: u32, bits: u32) {
    let at = thread / LANES * HEAD_HALVES + bit / 16u;
    atomicOr(&packet_heads[at], (bits << (bit % 16u)) & 0xffffu);
    atomicOr(&packet_heads[at + 1u], (bits << (bit % 16u)) >> 16u);
}

// Writes the packet's numbers, its step and its final states, and returns the length of that in halves.
fn store_head(step: u32) -> u32 {
    let state_class = select(0u, max(firstLeadingBit(state), 16u) - 15u, is_present);
    for (var at = thread; at < WORKGROUP / LANES * HEAD_HALVES; at += WORKGROUP) {
        atomicStore(&packet_heads[at], 0u);
    }
    let bits = 16u * states_start(tile_count) + warp_sums(state_bits(state_class));
    if lane < 3u {
        let word = (params.frame_number << INDEX_BITS) | (params.band.first_packet + packet);
        set_head(16u * lane, vec3(word & 0xffffu, word >> 16u, step)[lane]);
    }
    if is_present {
        set_head(16u * CLASSES_START + 4u * lane, state_class);
        set_head(bits.x, state & 0xffffu);
        set_head(bits.x + 16u, (state >> 16u) & ((1u << high_bits(state_class)) - 1u));
    }
    workgroupBarrier();
    for (var at = lane; at < HEAD_HALVES && tile_count > 0u; at += LANES) {
        staged[packet * params.staging_words + STAGED_LENGTHS + at] = atomicLoad(
            &packet_heads[thread / LANES * HEAD_HALVES + at],
        );
    }
    return (bits.y + 15u) / 16u;
}

fn main(group: u32) {
    let round = open_round();
    if round.after == DONE {
        return;
    }
    join_warp(group);
    let step = select(round.after, round.before, tile < round.split);
    is_present = head_of(block_of(0u).row) != IDLE * 0x10001u;
    let raw_bits = raw[min(packet + 1u, params.band.packets) * params.raw_words - 1u];

    // The first raw bits travel in the states that coding starts from, and so cost nothing more.
    let present = warp_ballot(is_present);
    let carried = rank_in_ballot(present);
    let raw_halves = (raw_bits + 15u) / 16u;
    state = LOWEST_STATE;
    if is_present && carried < raw_halves {
        state += (raw[packet * params.raw_words + carried / 2u] >> (carried % 2u * 16u)) & 0xffffu;
    }
    for (var left = params.band.tile_blocks; left > 0u; left--) {
        code_block(left - 1u);
    }
    if has_adaptations(round.after) {
        encode_symbol(select(IDLE, ADAPTATION_TABLE * SYMBOLS + adaptations[tile], is_present));
    }

    // After an extension, a packet with no tile present ends at its step.
    let extension = raw[min(packet + 1u, params.band.packets) * params.raw_words - 2u];
    let head_halves = select(store_head(step), CLASSES_START, extension != 0u && present == 0u);
    let stored = raw_halves - min(raw_halves, countOneBits(present));
    if lane < STAGED_LENGTHS && tile_count > 0u {
        staged[packet * params.staging_words + lane] = vec4(head_halves, countOneBits(present), stored, halves)[lane];
    }
    if lane == 0u && tile_count > 0u {
        let words = extension % MAY_SKIP + (head_halves + stored + halves + 1u) / 2u + 1u;
        lengths[packet] = select(words, 0u, extension >= MAY_SKIP && present == 0u);
    }
}
