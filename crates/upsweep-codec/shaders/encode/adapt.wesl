// Looks at the luma of each tile before it is coded. Each thread measures one block. `cpu/adapt.rs` and `cpu/modes.rs`
// are its twins.
//
// Texture masks errors and a sky shows them, so the visual tune gives a tile a coarser step the more texture it has.
// That is measured by the mean deviation of a block's samples. A tile takes the mean of the logarithms of those, so
// that a few busy blocks do not spoil the flat ones beside them. Its step then follows the deviation to the power of
// 3/8, in half octaves.
//
// It also counts what a camera does not give: 2×2 quads that are exactly flat, beside quads with a high edge that is
// exactly even along its length. Where the frame is lossless, a dither that repeats from block to block counts too.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{TILE_LOG, WORKING_DEPTH, Band};
import package::coding::tokens::unpack_row;
import package::coding::uniform::row_start;
import package::encode::rate_control::logarithm;
import package::encode::sections::{LOOKS, in_tiles};

@group(0) @binding(0) var<storage, read_write> samples: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> tiles: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    is_lossless: u32,
}

// The deviation below which texture hides nothing.
const VISIBLE_TEXTURE = 896u;
// In levels of 8 bits.
const SHARP_EDGE = 32u;
const BLOCKS_LOG = 2u * TILE_LOG - 6u;

// For each block: its texture, and its quads that are flat, that are sharp, and that repeat.
var<workgroup> measures: array<vec4<i32>, WORKGROUP>;

var<private> rows: array<vec4<u32>, 8u>;

fn row_of_block(block: u32, y: u32) -> vec4<u32> {
    return samples[row_start(block, 0u) / 8u + (y << (TILE_LOG - 3u))];
}

// It is in 128ths of a level of 8 bits.
fn deviation() -> u32 {
    var sums = vec4(8);
    for (var y = 0u; y < 8u; y++) { // unroll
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

fn count_true(flags: vec4<bool>) -> i32 {
    return dot(vec4<i32>(flags), vec4(1));
}

// A word has the upper or the lower two samples of a quad.
fn count_quads(block: u32) -> vec3<i32> {
    let extra_bits = vec4(select(WORKING_DEPTH, params.band.depth, params.is_lossless != 0u) + 8u);
    var counts = vec3(0);
    for (var pair = 0u; pair < 4u; pair++) { // unroll
        let upper = rows[2u * pair];
        let lower = rows[2u * pair + 1u];
        let across = (upper ^ (upper >> vec4(16u))) | (lower ^ (lower >> vec4(16u)));
        let has_even_rows = (across << vec4(16u)) == vec4(0u);
        let rise = (vec4<i32>(upper << vec4(16u)) >> extra_bits) - (vec4<i32>(lower) >> extra_bits);
        counts.x += count_true(has_even_rows & (upper == lower));
        counts.y += count_true((has_even_rows | (upper == lower)) & (abs(rise) >= vec4(i32(SHARP_EDGE))));
        if params.is_lossless != 0u {
            counts.z += count_true(((upper ^ row_of_block(block ^ 1u, 2u * pair)) << vec4(16u)) == vec4(0u));
        }
    }
    return counts;
}

fn looks_of(flat_quads: i32, sharp: i32, repeated: i32) -> u32 {
    let quads = 16 << BLOCKS_LOG;
    let is_dithered = 4 * repeated >= 3 * quads && 2 * flat_quads < quads;
    let weight = u32(4 * flat_quads >= quads) + 3u * u32(2 * flat_quads >= quads);
    let evidence = weight * u32(sharp) + 4u * u32(is_dithered);
    return 2u * evidence + u32(is_dithered || 8 * flat_quads >= quads);
}

fn main(group: u32) {
    let block = min(group * WORKGROUP + thread, (params.band.tiles << BLOCKS_LOG) - 1u);
    for (var y = 0u; y < 8u; y++) { // unroll
        rows[y] = row_of_block(block, y);
    }
    measures[thread] = vec4(logarithm(deviation() + VISIBLE_TEXTURE) - logarithm(VISIBLE_TEXTURE), count_quads(block));
    workgroupBarrier();
    let tile = block >> BLOCKS_LOG;
    if tile << BLOCKS_LOG == block {
        var totals = vec4(0);
        for (var other = 0u; other < 1u << BLOCKS_LOG; other++) {
            totals += measures[thread + other];
        }
        tiles[tile] = u32(min((3 * (totals.x >> BLOCKS_LOG) + 2048) >> 12u, 3));
        tiles[in_tiles(LOOKS, tile)] = looks_of(totals.y, totals.z, totals.w);
    }
}
