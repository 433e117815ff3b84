// Decodes the tokens. Each warp takes one verified packet, and each thread one tile of it. `cpu/read.rs` is its twin.
//
// Every token's table depends on the tokens before it, so this serial work bounds the decoder. All that can wait is
// left to `values.wesl`, which has a thread for each row. A CRC is easily forged, so nothing in the packet is trusted.
// It is sound only if its rANS words and its raw bits meet exactly.

import upsweep::rans::step::{LANES, LOWEST_STATE, SLOTS, rank_in_ballot};
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::block::warp::{warp_ballot, warp_barrier};
import upsweep_gpu::util::dispatch::params;
import package::coding::contexts::{
    ADAPTATION_TABLE, IDLE_TABLE, TABLES, Neighbours, Pairs, Scores, blend, continues, end_table, has_adaptations,
    kind_of, pack_averages, pack_tokens, score_row, size_table, token_table, unpack_averages, weights_of,
};
import package::coding::geometry::{
    ADAPTATION_SHIFT, CLASSES_START, LOSSLESS, LOST, Band, has_sizes, states_start, tile_logs,
};
import package::coding::packet_warp::{
    SIDE, Block, block_of, high_bits, join_warp, lane, last_ends, packet, plane_of_block, state_bits, tile_count,
    warp_sums,
};
import package::decode::raw_bits::{
    CARRIED, STRING_WORDS, TILE_STARTS, carried_count, half_at, packet_halves, packet_start, raw_start, string,
    values_at,
};
import package::decode::sections::{TOKENS_HALVES, TOKENS_START, UNCHAINED, of_packet};

@group(0) @binding(0) var<storage, read_write> coded: array<u32>;
@group(0) @binding(1) var<storage, read_write> steps: array<u32>;
@group(0) @binding(2) var<storage, read_write> kinds: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read_write> tables: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read_write> blocks: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read_write> sizes: array<u32>;
@group(0) @binding(6) var<storage, read_write> strings: array<u32>;
// 1 for each packet that is missing or damaged, and otherwise 0.
@group(0) @binding(7) var<storage, read_write> lost: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    coded_offset: u32,
    lost_offset: u32,
}

// A symbol's entry has, from the top: minus its first slot in 12 bits, its frequency less one in 12, the number of its
// raw bits in 4, and the symbol in 4. With a slot added at the top, the least entry is that of the symbol that owns the
// slot, and its top is the slot's place within that symbol. So a search takes no comparison, whose result would be slow
// to use.
const SLOT_SHIFT = 20u;
const FREQUENCY_SHIFT = 8u;
const BITS_SHIFT = 4u;
// `tables` starts with a vector for each table, which is searched in the same way, and gives the index of the vector
// that has the right quarter of the symbols.
const VECTORS = 5u * TABLES;

var<workgroup> entries: array<vec4<u32>, VECTORS>;

// Each step waits for its rANS word, so each warp keeps its next ones in a ring in workgroup memory. A row of tokens
// takes at most a half for each lane in each of its 8 steps.
const RING_WORDS = 256u;
const LOOK_AHEAD = 4u * LANES;
var<workgroup> rings: array<u32, WORKGROUP / LANES * RING_WORDS>;
var<private> first_staged: i32;

// Where the rANS words that are not yet taken end. A damaged packet may take it below 0.
var<private> end: u32;
var<private> is_present: bool;
var<private> is_damaged: bool;
var<private> state: u32;
var<private> raw_bits: u32;
// The packed averages of each row. They move up by one after each row, since an array that is indexed by a variable
// would leave the registers.
var<private> averages: array<vec2<u32>, SIDE>;

// The 16 bits of the packet from this bit on.
fn peek(bit: u32) -> u32 {
    return ((half_at(bit / 16u) | (half_at(bit / 16u + 1u) << 16u)) >> (bit % 16u)) & 0xffffu;
}

// Tops the ring up, a word for each lane at a time. Every thread must call it, at least once for each row of tokens.
fn stage_words() {
    warp_barrier(LANES);
    while first_staged + i32(LOOK_AHEAD) > i32(end) >> 1u {
        first_staged -= i32(LANES);
        let at = u32(first_staged) + lane;
        rings[thread / LANES * RING_WORDS + at % RING_WORDS] = coded[packet_start + min(at, packet_halves / 2u)];
    }
    warp_barrier(LANES);
}

fn staged_half(at: u32) -> u32 {
    return (rings[thread / LANES * RING_WORDS + at / 2u % RING_WORDS] >> (at % 2u * 16u)) & 0xffffu;
}

fn read_states(is_sound: bool) {
    let state_class = select(0u, peek(16u * CLASSES_START + 4u * lane) % 16u, is_sound && lane < tile_count);
    let bits = 16u * states_start(tile_count) + warp_sums(state_bits(state_class));
    let leading_one = 1u << high_bits(state_class);
    // The mask is `leading_one - 1u`, in a form that FXC does not miscompile.
    let high = (peek(bits.x + 16u) & (0xffffffffu >> (32u - high_bits(state_class))))
        | select(0u, leading_one, state_class > 1u);
    is_present = state_class > 0u;
    state = select(LOWEST_STATE, (high << 16u) | peek(bits.x), is_present);
    is_damaged = state < LOWEST_STATE;
    raw_start = (bits.y + 15u) / 16u;
}

// The least of four entries, once the slot is added.
fn search(vector: u32) -> u32 {
    let sums = entries[vector] + (state << SLOT_SHIFT);
    return min(min(sums.x, sums.y), min(sums.z, sums.w));
}

// Decodes one symbol. A map from slots to symbols would not fit for so many tables, so it searches the 16 entries in
// two rounds of four.
fn decode_symbol(table: u32) -> u32 {
    let entry = search(search(table) % (1u << SLOT_SHIFT));
    let popped = ((entry >> FREQUENCY_SHIFT) % SLOTS) * (state / SLOTS) + (state / SLOTS + (entry >> SLOT_SHIFT));
    let low = popped < LOWEST_STATE;
    let votes = warp_ballot(low);
    end -= countOneBits(votes);
    state = select(popped, (popped << 16u) | staged_half(end + rank_in_ballot(votes)), low);
    // The largest token has 16 raw bits, and its entry says 15.
    let bits = (entry >> BITS_SHIFT) % 16u;
    raw_bits += bits + (bits + 1u) / 16u;
    return entry % 16u;
}

// Decodes the tokens from place `first` on. `before` has the two before those. Four steps with no branch between them
// let the search for one table overlap the last step's wait for its word.
fn read_four(scores: Scores, first: u32, y: u32, before: vec2<u32>) -> vec4<u32> {
    let a = decode_symbol(token_table(scores, first, y, before));
    let b = decode_symbol(token_table(scores, first + 1u, y, vec2(a, before.x)));
    let c = decode_symbol(token_table(scores, first + 2u, y, vec2(b, a)));
    return vec4(a, b, c, decode_symbol(token_table(scores, first + 3u, y, vec2(c, b))));
}

fn read_row(scores: Scores, y: u32, last_end: u32) -> Pairs {
    var tokens = read_four(scores, 0u, y, vec2(0u));
    if y + 4u < last_end {
        tokens += 0x10000u * read_four(scores, 4u, y, tokens.wz);
    }
    return tokens;
}

// `last_end` is the highest end that the block has in any of the workgroup's tiles.
fn read_rows(block: Block, kind: u32, own_end: u32, last_end: u32) {
    let inside = weights_of(kind, 2u);
    let on_edge = weights_of(kind, 1u);
    var first = weights_of(kind, 0u);
    var rest = on_edge;
    var near = Neighbours();
    near.averages_below = unpack_averages(averages[0]);
    for (var y = 0u; y < SIDE; y++) {
        near.averages_above = near.averages;
        near.averages = near.averages_below;
        near.averages_below = unpack_averages(select(averages[1], vec2(0u), y == SIDE - 1u));
        let first_bit = raw_bits;
        var tokens = Pairs();
        if y < last_end {
            stage_words();
            tokens = read_row(score_row(first, rest, near, own_end, y), y, last_end);
        }
        if lane < tile_count {
            blocks[block.row + y] = vec4(pack_tokens(tokens), first_bit, 0u, 0u);
        }
        near.far_above = near.above;
        near.above = tokens;
        first = on_edge;
        rest = inside;
        for (var row = 0u; row < SIDE - 1u; row++) { // unroll
            averages[row] = averages[row + 1u];
        }
        averages[SIDE - 1u] = pack_averages(blend(near.averages, tokens, block));
    }
}

fn read_tokens(step: u32) {
    let lossless = step == LOSSLESS;
    var adaptation = 0u;
    first_staged = i32(end / 2u) + 1;
    stage_words();
    if params.band.is_visual != 0u {
        adaptation = decode_symbol(select(IDLE_TABLE, ADAPTATION_TABLE, is_present && has_adaptations(step)));
    }
    var log = 3u;
    var average_end = 0u;
    for (var number = 0u; number < params.band.tile_blocks; number++) {
        let block = block_of(number);
        let is_sibling = continues(log, block);
        stage_words();
        if has_sizes() {
            let has_size = is_present && !lossless && !is_sibling;
            let symbol = decode_symbol(select(IDLE_TABLE, size_table(block), has_size));
            log = select(log, symbol + 2u, has_size);
        }
        if lane < tile_count {
            sizes[block.row / 8u] = (adaptation << ADAPTATION_SHIFT) | log;
        }
        let kind = kind_of(block, lossless, is_sibling);
        let own_end = decode_symbol(select(IDLE_TABLE, end_table(kind, average_end), is_present));
        average_end = blend(vec4(average_end), vec4(own_end), block).x;
        atomicMax(&last_ends[number], own_end);
        read_rows(block, kind, own_end, workgroupUniformLoad(&last_ends[number]));
    }
}

fn store_string(first_bit: u32, present: u32) {
    string = min(packet, params.band.packets - 1u) * STRING_WORDS;
    carried_count = countOneBits(present);
    if lane < CARRIED && tile_count > 0u {
        strings[string + lane] = vec4(packet_start, packet_halves, raw_start, carried_count)[lane];
    }
    if is_present {
        strings[string + CARRIED + rank_in_ballot(present)] = (state - LOWEST_STATE) & 0xffffu;
        strings[string + TILE_STARTS + lane] = first_bit;
    }
    storageBarrier();
}

// Each cell's first value is coded as a difference from the intra tile before, so this gives it the sum of those
// differences.
fn sum_means(first_bit: u32, is_chained: bool) {
    for (var number = 0u;
         number < params.band.tile_blocks;
         number += 1u << (2u * tile_logs(plane_of_block(number)).x - 6u)) {
        let row = block_of(number).row;
        var first = 0;
        if is_present && is_chained {
            first = values_at(first_bit + blocks[row].y, blocks[row].x % 16u).values.x;
        }
        let before = warp_sums(u32(first)).x;
        if lane < tile_count {
            blocks[row].z = select(0u, before, is_chained);
        }
    }
}

fn main(group: u32) {
    join_warp(group);
    for (var turn = 0u; turn < (VECTORS + WORKGROUP - 1u) / WORKGROUP; turn++) { // unroll
        let at = turn * WORKGROUP + thread;
        if at < VECTORS {
            entries[at] = tables[at];
        }
    }
    let own = min(packet, params.band.packets - 1u);
    let step = select(LOST, steps[own], tile_count > 0u);
    packet_start = params.coded_offset;
    if step != LOST {
        packet_start += steps[of_packet(TOKENS_START, own)];
        packet_halves = steps[of_packet(TOKENS_HALVES, own)];
    }
    end = packet_halves;
    read_states(packet_halves > 0u);
    read_tokens(step);
    let bits = warp_sums(raw_bits);

    let present = warp_ballot(is_present);
    store_string(bits.x, present);
    sum_means(bits.x, ((steps[of_packet(UNCHAINED, own)] >> lane) & 1u) == 0u);
    let stored = max((bits.y + 15u) / 16u, carried_count) - carried_count;
    let has_gap = packet_halves > 0u && end - raw_start - stored > 1u;
    let damaged_lanes = warp_ballot(is_damaged || state - LOWEST_STATE > 0xffffu || has_gap);
    if lane == 0u && tile_count > 0u {
        steps[packet] = select(step, LOST, damaged_lanes != 0u);
        lost[params.lost_offset + packet] = u32(step == LOST || damaged_lanes != 0u);
    }
}
