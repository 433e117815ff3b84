// Entropy-codes the blocks. Each warp codes one packet into its staging area, for `pack.wesl`. `cpu/write.rs` is its
// twin.
//
// Contexts must be made forwards, but rANS codes backwards. So each thread goes through its tile three times:
//
// 1. It finds each block's end, and counts the raw bits, so that a scan can give every tile its place among those.
// 2. It writes the raw bits, and replaces each value by its table and its token.
// 3. It codes those symbols, from the last to the first.

import upsweep::rans::step::{LANES, LOWEST_STATE, EncoderSymbol, encode_step, encoder_symbol, is_full, rank_in_ballot};
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::block::warp::warp_ballot;
import upsweep_gpu::util::dispatch::params;
import package::coding::contexts::{
    IDLE_TABLE, SYMBOLS, close_empty_rows, close_row, continues, in_row, open_block, open_row, row_of, set_end,
    size_table, token_table,
};
import package::coding::geometry::{
    CLASSES_START, DONE, INDEX_BITS, LOSSLESS, Band, area_log, has_sizes, states_start, unpack_one,
};
import package::coding::packet_warp::{
    MOST_BLOCKS, SIDE, block_of, high_bits, join_warp, lane, last_ends, packet, state_bits, tile_count, warp_sums,
};
import package::coding::tokens::{Row, bases_of, bits_of, pack_row, row_bits, tokens_of, unpack_row};
import package::encode::rate_control::open_round;
import package::encode::staging::{HEAD_HALVES, STAGED_LENGTHS};

@group(0) @binding(0) var<storage, read_write> blocks: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> sizes: array<u32>;
@group(0) @binding(2) var<storage, read_write> kinds: array<vec4<u32>>;
// Each symbol's first slot, above its frequency.
@group(0) @binding(3) var<storage, read_write> tables: array<u32>;
@group(0) @binding(4) var<storage, read_write> search: array<u32>;
@group(0) @binding(5) var<storage, read_write> staged: array<u32>;
// The raw bits of each packet, in an area of `params.raw_words`.
@group(0) @binding(6) var<storage, read_write> raw: array<atomic<u32>>;
// The words that each packet will have.
@group(0) @binding(7) var<storage, read_write> lengths: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    step: u32,
    round: u32,
    staging_words: u32,
    raw_words: u32,
    frame_number: u32,
}

// For each block, this first has its end above its first value. Where the block starts a cell, that value is less the
// same one of the tile before. Later it has the symbols of the block's size and end.
var<private> heads: array<u32, MOST_BLOCKS>;
// Whether the tile has any value but 0. Other tiles are left out of the packet.
var<private> is_present: bool;
var<private> state: u32;
var<private> halves: u32;

// The bits not yet written to `raw`, and the bit that follows them.
var<private> pending: u32;
var<private> raw_end: u32;
var<private> first_word: u32;

var<workgroup> packet_heads: array<atomic<u32>, WORKGROUP / LANES * HEAD_HALVES>;

fn row_values(pairs: vec4<u32>, number: u32, y: u32) -> Row {
    var row = unpack_row(select(vec4(0u), pairs, lane < tile_count));
    row.left.x = select(row.left.x, unpack_one(heads[number], 0u), y == 0u);
    return row;
}

fn tokenise(values: Row) -> Row {
    return Row(tokens_of(values.left), tokens_of(values.right));
}

// The first pass. It returns the number of this tile's raw bits.
fn measure_blocks() -> u32 {
    var bits = 0u;
    for (var number = 0u; number < params.band.tile_blocks; number++) {
        let block = block_of(number);
        let follows = block.index == 0u && lane > 0u && lane < tile_count;
        let before = blocks[block.row - select(0u, 1u << (area_log(block.plane) - 3u), follows)].x;
        heads[number] = select(0u, (blocks[block.row].x - select(0u, before, follows)) & 0xffffu, lane < tile_count);
        var ends = vec4(0);
        var rows: array<vec4<u32>, SIDE>;
        for (var y = 0u; y < SIDE; y++) { // unroll
            rows[y] = blocks[block.row + y];
        }
        for (var y = 0u; y < SIDE; y++) { // unroll
            let tokens = tokenise(row_values(rows[y], number, y));
            let diagonals = i32(y) + vec4(1, 2, 3, 4);
            bits += row_bits(tokens);
            ends = max(ends, max(diagonals * min(tokens.left, vec4(1)), (diagonals + 4) * min(tokens.right, vec4(1))));
        }
        let end = u32(max(max(ends.x, ends.y), max(ends.z, ends.w)));
        heads[number] |= end << 16u;
        atomicMax(&last_ends[number], end);
    }
    return bits;
}

// A tile shares only its first and last words with other tiles, so only those need an atomic OR.
fn store_raw(bits: u32, count: u32) {
    let filled = raw_end % 32u;
    pending |= bits << filled;
    if filled + count >= 32u {
        if raw_end / 32u == first_word {
            atomicOr(&raw[packet * params.raw_words + first_word], pending);
        } else {
            atomicStore(&raw[packet * params.raw_words + raw_end / 32u], pending);
        }
        pending = (bits >> 1u) >> (31u - filled);
    }
    raw_end += count;
}

fn store_values(values: vec4<i32>, tokens: vec4<i32>) {
    let bits = vec4<u32>(2 * (abs(values) - bases_of(tokens))) + (vec4<u32>(values) >> vec4(31u));
    let counts = vec4<u32>(bits_of(tokens));
    store_raw(bits.x | (bits.y << counts.x), counts.x + counts.y);
    store_raw(bits.z | (bits.w << counts.z), counts.z + counts.w);
}

// The second pass, for one block.
fn list_block(number: u32, lossless: bool) {
    let block = block_of(number);
    let is_sized = has_sizes() && !lossless;
    let log = select(3u, sizes[block.row / 8u], is_sized);
    let is_sibling = continues(log, block);
    let end = heads[number] >> 16u;
    let end_symbol = open_block(block, lossless, is_sibling) * SYMBOLS + end;
    set_end(end);
    let rows = min(workgroupUniformLoad(&last_ends[number]), SIDE);
    var next = blocks[block.row];
    for (var y = 0u; y < rows; y++) {
        let values = row_values(next, number, y);
        next = blocks[block.row + min(y + 1u, 7u)];
        let tokens = tokenise(values);
        open_row(y);
        var symbols: array<i32, SIDE>;
        var before = vec2(0);
        for (var x = 0u; x < SIDE; x++) { // unroll
            symbols[x] = i32(token_table(x, y, before) * SYMBOLS) + in_row(tokens, x);
            before = vec2(in_row(tokens, x), before.x);
        }
        close_row(y, tokens);
        store_values(values.left, tokens.left);
        store_values(values.right, tokens.right);
        if is_present {
            blocks[block.row + y] = pack_row(row_of(symbols));
        }
    }
    close_empty_rows(rows);
    heads[number] = end_symbol | (
        select(IDLE_TABLE * SYMBOLS, size_table(block) * SYMBOLS + log - 2u, is_sized && !is_sibling) << 16u
    );
}

fn load_symbol(symbol: u32) -> EncoderSymbol {
    let range = tables[select(IDLE_TABLE * SYMBOLS, symbol, is_present)];
    return encoder_symbol(range >> 16u, range & 0xffffu);
}

fn encode_symbol(symbol: EncoderSymbol) {
    let full = is_full(state, symbol);
    let votes = warp_ballot(full);
    if full {
        staged[packet * params.staging_words + STAGED_LENGTHS + HEAD_HALVES + halves + rank_in_ballot(votes)] = state;
    }
    halves += countOneBits(votes);
    state = encode_step(select(state, state >> 16u, full), symbol);
}

// The third pass, for one block.
fn code_block(number: u32) {
    let first_row = block_of(number).row;
    let last_end = workgroupUniformLoad(&last_ends[number]);
    var next = blocks[first_row + clamp(last_end, 1u, SIDE) - 1u];
    for (var rows = min(last_end, SIDE); rows > 0u; rows--) {
        let row = unpack_row(next);
        next = blocks[first_row + max(rows, 2u) - 2u];
        var symbols: array<EncoderSymbol, SIDE>;
        for (var x = 0u; x < SIDE; x++) { // unroll
            symbols[x] = load_symbol(u32(in_row(row, x)));
        }
        for (var x = 0u; x < SIDE; x++) { // unroll
            if rows + 7u - x <= last_end {
                encode_symbol(symbols[7u - x]);
            }
        }
    }
    for (var symbol = 0u; symbol < 2u; symbol++) {
        encode_symbol(load_symbol((heads[number] >> (16u * symbol)) & 0xffffu));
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
    let step = open_round();
    if step == DONE {
        return;
    }
    join_warp(group);
    let own_bits = measure_blocks();
    is_present = own_bits > 0u;
    let bits = warp_sums(own_bits);
    raw_end = bits.x;
    first_word = raw_end / 32u;
    if is_present {
        atomicStore(&raw[packet * params.raw_words + first_word], 0u);
        atomicStore(&raw[packet * params.raw_words + (raw_end + own_bits) / 32u], 0u);
    }
    storageBarrier();

    for (var number = 0u; number < params.band.tile_blocks; number++) {
        list_block(number, step == LOSSLESS);
    }
    if is_present {
        atomicOr(&raw[packet * params.raw_words + raw_end / 32u], pending);
    }
    storageBarrier();

    // The first raw bits travel in the states that coding starts from, and so cost nothing more.
    let present = warp_ballot(is_present);
    let carried = rank_in_ballot(present);
    let raw_halves = (bits.y + 15u) / 16u;
    state = LOWEST_STATE;
    if is_present && carried < raw_halves {
        state += (atomicLoad(&raw[packet * params.raw_words + carried / 2u]) >> (carried % 2u * 16u)) & 0xffffu;
    }
    for (var left = params.band.tile_blocks; left > 0u; left--) {
        code_block(left - 1u);
    }

    let head_halves = store_head(step);
    let stored = raw_halves - min(raw_halves, countOneBits(present));
    if lane < STAGED_LENGTHS && tile_count > 0u {
        staged[packet * params.staging_words + lane] = vec4(head_halves, countOneBits(present), stored, halves)[lane];
    }
    if lane == 0u && tile_count > 0u {
        lengths[packet] = (head_halves + stored + halves + 1u) / 2u + 1u;
    }
}
