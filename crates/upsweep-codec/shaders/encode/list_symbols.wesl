// Replaces each level by its table and its token, and writes the raw bits. A workgroup takes one packet, and a thread
// one row of every block of one tile. `cpu/write.rs` is its twin.
//
// The encoder knows all the tokens, so unlike the decoder it can find their contexts side by side. Only the running
// averages make it go from block to block. That leaves `code_symbols.wesl` nothing serial but rANS itself.
//
// A first pass counts each tile's raw bits, so that the second knows where to put them.

import upsweep::rans::step::LANES;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::contexts::{
    IDLE_TABLE, SYMBOLS, Neighbours, Pairs, blend, continues, end_table, kind_of, pack_averages, pack_tokens, pairs_of,
    score_row, size_table, token_table, unpack_averages, unpack_tokens, weights_of,
};
import package::coding::geometry::{DONE, LOSSLESS, Band, area_log, has_sizes, unpack_one};
import package::coding::packet_warp::{SIDE, Block, block_of, join_packet, lane, packet, tile_count};
import package::coding::tokens::{Row, bases_of, bits_of, in_row, pack_row, row_bits, row_of, tokens_of, unpack_row};
import package::encode::rate_control::{Round, open_round};
import package::encode::sections::{DROPPED_TILES, UNCHAINED_TILES};

@group(0) @binding(0) var<storage, read_write> blocks: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> sizes: array<u32>;
@group(0) @binding(2) var<storage, read_write> kinds: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read_write> search: array<u32>;
// For each block, the symbol of its size above that of its end.
@group(0) @binding(4) var<storage, read_write> heads: array<u32>;
// The raw bits of each packet, in an area of `params.raw_words`. The last word of that gets their number. The one
// before it gets the first word of the packet's area of `extensions`, for which `code_symbols.wesl` has no binding
// left.
@group(0) @binding(5) var<storage, read_write> raw: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> extensions: array<u32>;

struct Params {
    band: Band,
    round: Round,
    groups: u32,
    raw_words: u32,
    extension_words: u32,
}

var<workgroup> tile_bits: array<atomic<u32>, LANES>;
// What each thread tells the other rows of its block: its tokens, its averages, and its raw bits above its end. Two
// rows of zeros lie before those, and one after.
var<workgroup> row_tokens: array<u32, WORKGROUP + 2u * LANES>;
var<workgroup> row_averages: array<vec2<u32>, WORKGROUP + 2u * LANES>;
var<workgroup> row_summaries: array<u32, WORKGROUP>;

// For each cell of each tile, the first value of the intra tile before. The second pass overwrites that one.
var<workgroup> earlier_means: array<u32, 8u * LANES>;

var<private> y: u32;
// Whether this thread has a tile that keeps its levels, and how many lanes back the intra tile before an intra one is.
var<private> is_kept: bool;
var<private> chain_gap: u32;
var<private> averages: Pairs;
var<private> average_end: u32;
// The bit at which the raw bits of this tile's next block start.
var<private> block_start: u32;
// The bits not yet written to `raw`, and the bit that follows them.
var<private> pending: u32;
var<private> raw_end: u32;

fn load_row(block: Block) -> vec4<u32> {
    return select(vec4(0u), blocks[block.row + y], is_kept);
}

fn earlier_mean_at(block: Block) -> u32 {
    return (2u * block.plane + block.cell) * LANES + lane;
}

fn keep_earlier_mean(block: Block) {
    if y == 0u && block.index == 0u {
        let row = block.row - (chain_gap << (area_log(block.plane) - 3u));
        earlier_means[earlier_mean_at(block)] = select(0u, blocks[row].x, chain_gap > 0u);
    }
}

// The first value of an intra tile's cell is coded as its difference from the same one of the intra tile before.
fn values_of(block: Block, pairs: vec4<u32>) -> Row {
    var values = unpack_row(pairs);
    if y == 0u && block.index == 0u {
        values.left.x = unpack_one(pairs.x - earlier_means[earlier_mean_at(block)], 0u);
    }
    return values;
}

fn tokenise(values: Row) -> Row {
    return Row(tokens_of(values.left), tokens_of(values.right));
}

// Sets `block_start`, and clears the words that the raw bits will be put into.
fn place_raw_bits() {
    var own = 0u;
    for (var number = 0u; number < params.band.tile_blocks; number++) {
        let block = block_of(number);
        let pairs = load_row(block);
        keep_earlier_mean(block);
        own += row_bits(tokenise(values_of(block, pairs)));
    }
    atomicAdd(&tile_bits[lane], own);
    workgroupBarrier();
    var total = 0u;
    for (var other = 0u; other < LANES; other++) {
        block_start = select(block_start, total, other == lane);
        total += atomicLoad(&tile_bits[other]);
    }
    for (var word = thread; word <= total / 32u; word += WORKGROUP) {
        atomicStore(&raw[packet * params.raw_words + word], 0u);
    }
    if thread == 0u {
        atomicStore(&raw[(packet + 1u) * params.raw_words - 1u], total);
        atomicStore(&raw[(packet + 1u) * params.raw_words - 2u], extensions[packet * params.extension_words]);
    }
    storageBarrier();
}

fn store_raw(bits: u32, count: u32) {
    let filled = raw_end % 32u;
    pending |= bits << filled;
    if filled + count >= 32u {
        atomicOr(&raw[packet * params.raw_words + raw_end / 32u], pending);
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

// Shows this row to the others of its block. It returns the block's end, and sets `raw_end` to where this row's raw
// bits go. Every thread must call it.
fn exchange_rows(tokens: Row) -> u32 {
    let diagonals = i32(y) + vec4(1, 2, 3, 4);
    let ends = max(diagonals * min(tokens.left, vec4(1)), (diagonals + 4) * min(tokens.right, vec4(1)));
    workgroupBarrier();
    row_tokens[thread + 2u * LANES] = pack_tokens(pairs_of(tokens));
    row_averages[thread + LANES] = pack_averages(averages);
    row_summaries[thread] = (row_bits(tokens) << 4u) | u32(max(max(ends.x, ends.y), max(ends.z, ends.w)));
    workgroupBarrier();
    var end = 0u;
    for (var row = 0u; row < SIDE; row++) { // unroll
        let summary = row_summaries[row * LANES + lane];
        raw_end = select(raw_end, block_start, row == y);
        block_start += summary >> 4u;
        end = max(end, summary % 16u);
    }
    return end;
}

fn symbols_of(tokens: Row, kind: u32, end: u32) -> Row {
    let neighbours = Neighbours(
        unpack_tokens(row_tokens[thread + LANES]), unpack_tokens(row_tokens[thread]),
        unpack_averages(row_averages[thread]), averages, unpack_averages(row_averages[thread + 2u * LANES]),
    );
    let scores = score_row(weights_of(kind, min(y, 1u)), weights_of(kind, min(y, 1u) + 1u), neighbours, end, y);
    var symbols: array<i32, SIDE>;
    var before = vec2(0u);
    for (var x = 0u; x < SIDE; x++) { // unroll
        symbols[x] = i32(token_table(scores, x, y, before) * SYMBOLS) + in_row(tokens, x);
        before = vec2(u32(in_row(tokens, x)), before.x);
    }
    return row_of(symbols);
}

// Rows past a block's end are left as they are. A tile with no value but 0 is left out, and so gets idle symbols.
fn list_block(block: Block, pairs: vec4<u32>, lossless: bool, is_present: bool) {
    let values = values_of(block, pairs);
    let tokens = tokenise(values);
    let end = exchange_rows(tokens);
    let is_sized = has_sizes() && !lossless;
    let log = select(3u, sizes[block.row / 8u], is_sized);
    let is_sibling = continues(log, block);
    let kind = kind_of(block, lossless, is_sibling);
    if y < end {
        blocks[block.row + y] = pack_row(symbols_of(tokens, kind, end));
        pending = 0u;
        store_values(values.left, tokens.left);
        store_values(values.right, tokens.right);
        if pending != 0u {
            atomicOr(&raw[packet * params.raw_words + raw_end / 32u], pending);
        }
    }
    // The last row is the one most likely to have had nothing to do.
    if y == SIDE - 1u && lane < tile_count {
        let size = select(IDLE_TABLE * SYMBOLS, size_table(block) * SYMBOLS + log - 2u, is_sized && !is_sibling);
        let head = (size << 16u) | (end_table(kind, average_end) * SYMBOLS + end);
        heads[block.row / 8u] = select(IDLE_TABLE * SYMBOLS * 0x10001u, head, is_present);
    }
    averages = blend(averages, pairs_of(tokens), block);
    average_end = blend(vec4(average_end), vec4(end), block).x;
}

fn load_masks() {
    let area = packet * params.extension_words;
    is_kept = lane < tile_count && ((extensions[area + DROPPED_TILES] >> lane) & 1u) == 0u;
    // This thread's bit is the highest.
    let chained = ~extensions[area + UNCHAINED_TILES] << (31u - lane);
    chain_gap = select(0u, 32u - firstLeadingBit(chained << 1u), is_kept && chained > 0x80000000u);
}

fn main(group: u32) {
    let round = open_round();
    if round.after == DONE {
        return;
    }
    join_packet(group);
    load_masks();
    y = thread / LANES;
    if y < 2u {
        atomicStore(&tile_bits[lane], 0u);
        row_tokens[thread] = 0u;
        row_averages[y * (WORKGROUP + LANES) + lane] = vec2(0u);
    }
    workgroupBarrier();
    place_raw_bits();
    let is_present = atomicLoad(&tile_bits[lane]) > 0u;
    // Each row is loaded a block ahead.
    var next_block = block_of(0u);
    var next = load_row(next_block);
    for (var number = 0u; number < params.band.tile_blocks; number++) {
        let block = next_block;
        let pairs = next;
        next_block = block_of(min(number + 1u, params.band.tile_blocks - 1u));
        next = load_row(next_block);
        list_block(block, pairs, round.after == LOSSLESS, is_present);
    }
}
