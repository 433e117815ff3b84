// Chooses the mode of each tile of a packet once its levels are known, and writes the packet's extension. A workgroup
// takes a packet, with two threads for each tile. `cpu/modes.rs` and `cpu/source.rs` are its twins.
//
// A predicted tile drops a residual that is not worth its bits. In a packet that looks like a screen's, tiles are tried
// as screen tiles. The packets of an intra photograph need neither, and return at once.

import upsweep::rans::step::LANES;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{DONE, EMPTY, LOSSLESS, TILE_LOG, Band, is_inter};
import package::coding::modes::{INTRA, SCREEN, default_mode, is_predicted, screen_step};
import package::coding::packet_warp::{SIDE, block_of, join_packet, lane, packet, tile, tile_count};
import package::coding::tokens::{tokens_of, unpack_row};
import package::encode::rate_control::{Round, open_round};
import package::encode::sections::{
    DEFERRED, DROPPED_TILES, GLOBAL_MOTION, LOOKS, MAY_SKIP, PLANNED_MODE, PLANNED_STATE, STATE, STILL,
    UNCHAINED_TILES, UNSETTLED, in_tiles, is_settled,
};
import package::encode::write_extension::write_extension;
import package::screen::write_screen::write_screen;
@publish import package::screen::range_encoder::code_bit;
@publish import package::screen::write_screen::wanted_levels;

@group(0) @binding(0) var<storage, read_write> working: array<vec2<u32>>;
@group(0) @binding(1) var<storage, read_write> blocks: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> tiles: array<u32>;
@group(0) @binding(3) var<storage, read_write> search: array<u32>;
@group(0) @binding(4) var<storage, read_write> probabilities: array<u32>;
@group(0) @binding(5) var<storage, read_write> columns: array<vec4<u32>>;
@group(0) @binding(6) var<storage, read_write> staged: array<u32>;
@group(0) @binding(7) var<storage, read_write> extensions: array<atomic<u32>>;

struct Params {
    band: Band,
    round: Round,
    groups: u32,
    staging_words: u32,
    extension_words: u32,
    column_len: u32,
    // Up to this step, screen tiles are lossless, and every tile that stands still becomes one.
    exact: u32,
}

// What a packet needs to be taken for part of a screen.
const SCREEN_EVIDENCE = 1u << TILE_LOG;
// `modes.rs` gives the reason for each.
const TILE_COST = 60u;
const TOKEN_COST = 6u;
const LOSSLESS_LEVEL_COST = 9u;
const PSNR_LEVEL_COST = 20u;
const VISUAL_LEVEL_COST = 38u;
const LEAST_RIVAL = 24u;
const DROPPED_TOKENS = 6u;

var<workgroup> evidence: atomic<u32>;
// For each tile, the sum of its tokens, above how many are not 0.
var<workgroup> totals: array<atomic<u32>, LANES>;
// Each has a bit for some tiles.
var<workgroup> tried_tiles: atomic<u32>;
var<workgroup> dropped_tiles: atomic<u32>;
var<workgroup> unchained_tiles: atomic<u32>;
var<workgroup> unusual_tiles: atomic<u32>;

// The first level of an intra tile's cell is coded as a difference, and so is not counted.
fn count_levels(counts_first: bool) {
    var total = 0;
    for (var number = 0u; number < params.band.tile_blocks; number++) {
        let block = block_of(number);
        for (var turn = 0u; turn < SIDE * LANES / WORKGROUP; turn++) { // unroll
            let y = (turn * WORKGROUP + thread) / LANES;
            var row = unpack_row(blocks[block.row + y]);
            row.left.x = select(0, row.left.x, counts_first || y > 0u || block.index > 0u);
            let left = tokens_of(row.left);
            let right = tokens_of(row.right);
            total += dot((left + right) * 0x10000 + min(left, vec4(1)) + min(right, vec4(1)), vec4(1));
        }
    }
    atomicAdd(&totals[lane], u32(total));
}

// What the transform of this thread's tile costs, in bits.
fn transform_cost(total: u32, step: u32) -> u32 {
    let if_lossy = select(PSNR_LEVEL_COST, VISUAL_LEVEL_COST, params.band.is_visual != 0u);
    let of_level = select(if_lossy, LOSSLESS_LEVEL_COST, step == LOSSLESS);
    return (TILE_COST + of_level * (total & 0xffffu) + TOKEN_COST * (total >> 16u)) / 4u;
}

// This thread's bit of a mask, if it has a tile.
fn own_bit(is_set: bool) -> u32 {
    return u32(is_set && thread < tile_count) << lane;
}

fn store_summary(words: u32, dropped: u32, unchained: u32) {
    if thread == 0u {
        atomicStore(&extensions[packet * params.extension_words], words);
        atomicStore(&extensions[packet * params.extension_words + DROPPED_TILES], dropped);
        atomicStore(&extensions[packet * params.extension_words + UNCHAINED_TILES], unchained);
    }
}

// The tile's state for the next frame.
fn next_state(state: u32, mode: u32, step: u32, is_exact: bool) -> u32 {
    let settled = select(max(step, 1u), state % DEFERRED, is_settled(state % DEFERRED, step, is_exact));
    return select(settled, UNSETTLED, step == EMPTY) | select(state & DEFERRED, 0u, mode == SCREEN);
}

// Every thread must call it.
fn choose(step: u32, is_screen: bool) {
    let is_exact = step <= params.exact;
    var global = vec2(0u);
    var mode = INTRA;
    var state = UNSETTLED;
    if is_inter() {
        global = vec2(tiles[in_tiles(GLOBAL_MOTION, 0u)], tiles[in_tiles(GLOBAL_MOTION, 1u)]);
        mode = select(tiles[in_tiles(PLANNED_MODE, tile)], default_mode(global, tile), step == EMPTY);
        state = select(tiles[in_tiles(PLANNED_STATE, tile)], 0u, step == EMPTY);
    }
    var is_dropped = is_settled(state % DEFERRED, step, is_exact);
    if !is_dropped {
        count_levels(is_predicted(mode));
    }
    workgroupBarrier();
    let total = atomicLoad(&totals[lane]);
    is_dropped = is_dropped || (is_predicted(mode) && !is_exact && total >> 16u <= DROPPED_TOKENS);
    // In a lossy packet only a screen tile can be exact.
    let is_forced = is_exact && step != LOSSLESS && state >= STILL;
    let rival = select(transform_cost(total, step), 0xffffffffu, is_forced);
    let is_promising = is_screen && tiles[in_tiles(LOOKS, tile)] % 2u == 1u && rival >= LEAST_RIVAL;
    atomicOr(&tried_tiles, own_bit(!is_dropped && (is_forced || is_promising)));
    let tried = workgroupUniformLoad(&tried_tiles);
    var screen = 0u;
    if tried != 0u {
        screen = write_screen(tried, rival, screen_step(step, is_exact), step == LOSSLESS);
    }

    mode = select(mode, SCREEN, ((screen >> lane) & 1u) != 0u);
    let usual = default_mode(global, tile);
    atomicOr(&dropped_tiles, own_bit(is_dropped || mode == SCREEN));
    atomicOr(&unchained_tiles, own_bit(mode != INTRA));
    atomicOr(&unusual_tiles, own_bit(mode != usual));
    let words = write_extension(mode, usual, global, screen != 0u, is_exact);
    // The first packet is always sent, so that a receiver hears of every frame.
    let may_skip = select(0u, MAY_SKIP, atomicLoad(&unusual_tiles) == 0u && packet > 0u);
    let first = select(0u, words | may_skip, is_inter() || screen != 0u);
    store_summary(first, atomicLoad(&dropped_tiles), atomicLoad(&unchained_tiles));
    if is_inter() && thread < tile_count {
        tiles[in_tiles(STATE, tile)] = next_state(state, mode, step, is_exact);
    }
}

fn main(group: u32) {
    let round = open_round();
    if round.after == DONE {
        return;
    }
    join_packet(group);
    let step = select(round.after, round.before, tile < round.split);
    if thread < LANES {
        atomicStore(&totals[lane], 0u);
        atomicStore(&evidence, 0u);
        atomicStore(&tried_tiles, 0u);
        atomicStore(&dropped_tiles, 0u);
        atomicStore(&unchained_tiles, 0u);
        atomicStore(&unusual_tiles, 0u);
    }
    workgroupBarrier();
    if thread < tile_count && step != EMPTY {
        atomicAdd(&evidence, tiles[in_tiles(LOOKS, tile)] / 2u);
    }
    let is_screen = workgroupUniformLoad(&evidence) >= SCREEN_EVIDENCE;
    if is_screen || is_inter() {
        choose(step, is_screen);
    } else {
        store_summary(0u, 0u, 0u);
    }
}
