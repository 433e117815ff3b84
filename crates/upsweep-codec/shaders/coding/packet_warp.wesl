// How the entropy coder shares out its work: a logical warp of 32 threads takes a packet, and each thread one tile of
// it, with its own rANS state.
//
// Every warp of a workgroup goes through the same steps, since without subgroups a step has a workgroup barrier. A
// thread with no tile, or with no symbol in this step, codes one from an idle table, which costs no bits.

import upsweep::rans::step::LANES;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::block::warp::prepare_ballots;
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{area_log, tile_logs, tile_start, tiles_of};

// The side of a block.
const SIDE = 8u;

const MOST_BLOCKS = 64u;

var<private> lane: u32;
var<private> packet: u32;
var<private> tile: u32;
var<private> tile_count: u32;

// For each block, the diagonals in which any of the workgroup's tiles has tokens. The rest are skipped.
var<workgroup> last_ends: array<atomic<u32>, MOST_BLOCKS>;
var<workgroup> warp_values: array<u32, WORKGROUP>;

// Gives this thread its tile of a packet, which may be past the last.
fn join_packet(number: u32) {
    lane = thread % LANES;
    packet = number;
    let tiles = tiles_of(min(packet, params.band.packets - 1u));
    tile_count = select(0u, tiles.y, packet < params.band.packets);
    tile = tiles.x + min(lane, tiles.y - 1u);
}

// Gives each warp a packet. It is a workgroup barrier.
fn join_warp(group: u32) {
    join_packet((group * WORKGROUP + thread) / LANES);
    prepare_ballots();
    atomicStore(&last_ends[thread % MOST_BLOCKS], 0u);
    workgroupBarrier();
}

// Returns the sum over the lower lanes of this warp, and over all of them. Every thread must call it.
fn warp_sums(value: u32) -> vec2<u32> {
    workgroupBarrier();
    warp_values[thread] = value;
    workgroupBarrier();
    var sums = vec2(0u);
    for (var other = 0u; other < LANES; other++) { // unroll
        sums += warp_values[thread - lane + other] * vec2(u32(other < lane), 1u);
    }
    return sums;
}

// One of a tile's blocks.
struct Block {
    plane: u32,
    cell: u32,
    // Within its cell.
    index: u32,
    // Its first row in `blocks`.
    row: u32,
}

fn plane_of_block(number: u32) -> u32 {
    let luma = 1u << (area_log(0u) - 6u);
    return select(min(1u + ((number - luma) >> (area_log(1u) - 6u)), 3u), 0u, number < luma);
}

fn block_of(number: u32) -> Block {
    let luma = 1u << (area_log(0u) - 6u);
    let chroma_log = area_log(1u) - 6u;
    let plane = plane_of_block(number);
    let within = number - select(luma + ((plane - 1u) << chroma_log), 0u, plane == 0u);
    let cell_log = 2u * tile_logs(plane).x - 6u;
    return Block(
        plane, within >> cell_log, within & ((1u << cell_log) - 1u), tile_start(plane, tile) / 8u + 8u * within,
    );
}

// A stored state has 16 low bits, and this many more.
fn high_bits(state_class: u32) -> u32 {
    return max(state_class, 2u) - 1u;
}

fn state_bits(state_class: u32) -> u32 {
    return select(0u, 16u + high_bits(state_class), state_class > 0u);
}
