// One workgroup finds a frame's global motion: the commonest vector other than 0, and the rectangle around the tiles
// that have it. Vectors are counted by their hashes, and a bin stands for its first tile's. `cpu/inter/search.rs` is
// its twin.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{Band, place_of_tile};
import package::coding::hash::mix_word;
import package::coding::modes::{INTER, vector_of};
import package::encode::sections::{FOUND, GLOBAL_MOTION, in_tiles};

@group(0) @binding(0) var<storage, read_write> tiles: array<u32>;

struct Params {
    band: Band,
    groups: u32,
}

const VOTE_BITS = 10u;
const BINS = 1u << VOTE_BITS;
const NONE = 0xffffffffu;
// A thread loads so many tiles before it looks at any, so that it waits once for them all.
const BATCH = 16u;

var<workgroup> votes: array<atomic<u32>, BINS>;
var<workgroup> first_tiles: array<atomic<u32>, BINS>;
var<workgroup> winner: atomic<u32>;
// The least column and row, and then the least of their complements.
var<workgroup> edges: array<atomic<u32>, 4u>;

var<private> batch: array<u32, BATCH>;

// Tiles past the last stand still.
fn load_batch(first: u32) {
    for (var at = 0u; at < BATCH; at++) { // unroll
        let tile = first + at * WORKGROUP;
        batch[at] = select(INTER, tiles[in_tiles(FOUND, min(tile, params.band.tiles - 1u))], tile < params.band.tiles);
    }
}

fn count_votes() {
    for (var first = thread; first < params.band.tiles; first += BATCH * WORKGROUP) {
        load_batch(first);
        for (var at = 0u; at < BATCH; at++) { // unroll
            if batch[at] != INTER {
                let bin = mix_word(0u, batch[at] - INTER) >> (32u - VOTE_BITS);
                atomicAdd(&votes[bin], 1u);
                atomicMin(&first_tiles[bin], first + at * WORKGROUP);
            }
        }
    }
}

fn find_edges(mode: u32) {
    var least = vec4(NONE);
    for (var first = thread; first < params.band.tiles; first += BATCH * WORKGROUP) {
        load_batch(first);
        for (var at = 0u; at < BATCH; at++) { // unroll
            if batch[at] == mode {
                let place = place_of_tile(first + at * WORKGROUP);
                least = min(least, vec4(place, ~place));
            }
        }
    }
    for (var edge = 0u; edge < 4u; edge++) { // unroll
        atomicMin(&edges[edge], least[edge]);
    }
}

fn main(group: u32) {
    for (var bin = thread; bin < BINS; bin += WORKGROUP) {
        atomicStore(&votes[bin], 0u);
        atomicStore(&first_tiles[bin], NONE);
    }
    if thread < 4u {
        atomicStore(&edges[thread], NONE);
        atomicStore(&winner, 0u);
    }
    workgroupBarrier();
    count_votes();
    workgroupBarrier();
    for (var bin = thread; bin < BINS; bin += WORKGROUP) {
        atomicMax(&winner, atomicLoad(&votes[bin]) * BINS + bin);
    }
    let best = workgroupUniformLoad(&winner);
    let mode = tiles[in_tiles(FOUND, min(atomicLoad(&first_tiles[best % BINS]), params.band.tiles - 1u))];
    if best >= BINS {
        find_edges(mode);
    }
    workgroupBarrier();
    if thread < 2u {
        let rectangle = (atomicLoad(&edges[thread]) << 12u) | (~atomicLoad(&edges[thread + 2u]) << 22u);
        let part = u32(vector_of(mode)[thread]) & 0xfffu;
        tiles[in_tiles(GLOBAL_MOTION, thread)] = select(0u, part | rectangle, best >= BINS);
    }
}
