// Gives each tile a coarser step the more texture its luma has, since texture masks errors and a sky shows them.
// `cpu/adapt.rs` is its twin.
//
// Each thread measures one block, by the mean deviation of its samples. A tile takes the mean of the logarithms of
// those, so that a few busy blocks do not spoil the flat ones beside them. Its step then follows the deviation to the
// power of 3/8, in half octaves.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{TILE_LOG, Band};
import package::coding::tokens::unpack_row;
import package::coding::uniform::row_start;
import package::encode::rate_control::logarithm;

@group(0) @binding(0) var<storage, read_write> samples: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> adaptations: array<u32>;

struct Params {
    band: Band,
    groups: u32,
}

// The deviation below which texture hides nothing.
const VISIBLE_TEXTURE = 896u;
const BLOCKS_LOG = 2u * TILE_LOG - 6u;

var<workgroup> textures: array<i32, WORKGROUP>;

// It is in 128ths of a level of 8 bits.
fn deviation_of(block: u32) -> u32 {
    let first = row_start(block, 0u) / 8u;
    var rows: array<vec4<u32>, 8u>;
    var sums = vec4(8);
    for (var y = 0u; y < 8u; y++) { // unroll
        rows[y] = samples[first + (y << (TILE_LOG - 3u))];
        let row = unpack_row(rows[y]);
        sums += (row.left >> vec4(5u)) + (row.right >> vec4(5u));
    }
    let mean = dot(sums, vec4(1)) >> 6u;
    sums = vec4(0);
    for (var y = 0u; y < 8u; y++) { // unroll
        let row = unpack_row(rows[y]);
        sums += abs((row.left >> vec4(5u)) - mean) + abs((row.right >> vec4(5u)) - mean);
    }
    return u32(dot(sums, vec4(1)));
}

fn main(group: u32) {
    let block = group * WORKGROUP + thread;
    let deviation = deviation_of(min(block, (params.band.tiles << BLOCKS_LOG) - 1u));
    textures[thread] = logarithm(deviation + VISIBLE_TEXTURE) - logarithm(VISIBLE_TEXTURE);
    workgroupBarrier();
    let tile = block >> BLOCKS_LOG;
    if tile << BLOCKS_LOG == block && tile < params.band.tiles {
        var total = 0;
        for (var other = 0u; other < 1u << BLOCKS_LOG; other++) {
            total += textures[thread + other];
        }
        adaptations[tile] = u32(min((3 * (total >> BLOCKS_LOG) + 2048) >> 12u, 3));
    }
}
