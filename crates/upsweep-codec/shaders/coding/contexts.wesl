// The context model: it picks which of the fixed tables codes each symbol. Encoding and decoding share it, and
// `model.rs` and `cpu/contexts.rs` are its twins.
//
// A token's score predicts its size, as a weighted sum of the tokens near it and of their averages in earlier blocks.
// The decoder cannot start on a token before it has the one before, so the scores of a whole row are worked out ahead,
// except for the part that comes from that row itself. A score fits 16 bits, so each multiplication does two places.

import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{LOSSLESS, is_alpha, tile_logs};
import package::coding::packet_warp::Block;
import package::coding::tokens::Row;
import kernel::kinds;

// The symbols in every table.
const SYMBOLS = 16u;
// Where each group of tables starts, and how many there are in all. The ordinary tokens' tables come first.
const FIRST_TOKEN_TABLES: u32 = constants::FIRST_TOKEN_TABLES;
const IDLE_TABLE: u32 = constants::IDLE_TABLE;
const END_TABLES: u32 = constants::END_TABLES;
const SIZE_TABLES: u32 = constants::SIZE_TABLES;
const ADAPTATION_TABLE: u32 = constants::ADAPTATION_TABLE;
const TABLES = ADAPTATION_TABLE + 1u;

// The kinds of block. The kernel's binding `kinds` has seven vectors for each: three sets of weights, and its end
// tables.
const KIND_FIRST = 0u;
const KIND_FIRST_OF_CHROMA = 1u;
const KIND_LATER_CELL = 2u;
const KIND_NEIGHBOUR = 3u;
const KIND_SIBLING = 4u;
const KIND_FIRST_OF_LOSSLESS = 5u;
const KIND_LOSSLESS = 6u;

// A row of small numbers. Word x has place x in its low half, and place x + 4 in its high half.
alias Pairs = vec4<u32>;
// A number times this is in both halves.
const BOTH = 0x10001u;
// It is added to each score, so that a negative one in a low half borrows nothing from the high half.
const BIAS = 0x8000u;

// The weights of a score. Those of the neighbours are for the near tokens, the far ones, this place's average and the
// averages around it. Those of the place are for the diagonals that are left, for being on the last one, and a
// constant. Negative ones wrap.
struct Weights {
    of_neighbours: vec4<u32>,
    of_place: vec4<u32>,
}

// What a row's scores depend on. The averages are of each place's token in the tile's earlier blocks, in eighths.
struct Neighbours {
    above: Pairs,
    far_above: Pairs,
    averages_above: Pairs,
    averages: Pairs,
    averages_below: Pairs,
}

struct Scores {
    // All but the row's own part, with the bias. The first place has other weights, and so is apart.
    pairs: Pairs,
    first: u32,
    // The weights of the token before a place, and of the one before that.
    of_row: vec2<u32>,
    // What a place on the last diagonal gets.
    on_last: u32,
    // The places of the row that have tokens. It may be negative, or above 8.
    places: i32,
}

fn has_adaptations(step: u32) -> bool {
    return params.band.is_visual != 0u && step != LOSSLESS;
}

fn size_table(block: Block) -> u32 {
    return SIZE_TABLES + min(firstTrailingBit(block.index | 16u) / 2u, tile_logs(block.plane).x - 3u);
}

// Whether a block is part of the transform of the block before, whose size is `log`.
fn continues(log: u32, block: Block) -> bool {
    return log > firstTrailingBit(block.index | 16u) / 2u + 3u;
}

fn kind_of(block: Block, lossless: bool, is_sibling: bool) -> u32 {
    if lossless {
        return select(KIND_LOSSLESS, KIND_FIRST_OF_LOSSLESS, block.index == 0u);
    } else if block.index > 0u {
        return select(KIND_NEIGHBOUR, KIND_SIBLING, is_sibling);
    } else if block.plane == 0u || is_alpha(block.plane) {
        return KIND_FIRST;
    }
    return select(KIND_LATER_CELL, KIND_FIRST_OF_CHROMA, block.plane == 1u && block.cell == 0u);
}

// `edge` is 0 for a block's first place, 1 for the rest of its first row and column, and 2 for all others.
fn weights_of(kind: u32, edge: u32) -> Weights {
    return Weights(kinds[7u * kind + 2u * edge], kinds[7u * kind + 2u * edge + 1u]);
}

// The table of a block's end, which is the number of diagonals that have tokens.
fn end_table(kind: u32, average_end: u32) -> u32 {
    let group = kinds[7u * kind + 6u];
    return END_TABLES + group.x + min((average_end + (1u << (group.z - 1u))) >> group.z, group.y);
}

// Moves running averages towards new values. The first block of a cell replaces them.
fn blend(averages: Pairs, values: Pairs, block: Block) -> Pairs {
    let kept = ((select(5u, 0u, block.index == 0u) * averages + 4u * BOTH) >> vec4(3u)) & vec4(0xffu * BOTH);
    return kept + select(3u, 8u, block.index == 0u) * values;
}

fn pairs_of(row: Row) -> Pairs {
    return vec4<u32>(row.left + row.right * 0x10000);
}

// A row of tokens has a nibble for each place, and a row of averages a byte.
fn pack_tokens(tokens: Pairs) -> u32 {
    return dot(tokens, vec4(1u, 0x10u, 0x100u, 0x1000u));
}

fn unpack_tokens(nibbles: u32) -> Pairs {
    return (vec4(nibbles) >> vec4(0u, 4u, 8u, 12u)) & vec4(15u * BOTH);
}

fn pack_averages(averages: Pairs) -> vec2<u32> {
    return averages.xz + averages.yw * 0x100u;
}

fn unpack_averages(bytes: vec2<u32>) -> Pairs {
    return (bytes.xxyy >> vec4(0u, 8u, 0u, 8u)) & vec4(0xffu * BOTH);
}

// The sum of each place's left and right neighbours.
fn both_sides(row: Pairs) -> Pairs {
    return vec4(row.w << 16u, row.xyz) + vec4(row.yzw, row.x >> 16u);
}

// `first` are the weights of the row's first place, and `rest` those of the others.
fn score_row(first: Weights, rest: Weights, near: Neighbours, end: u32, y: u32) -> Scores {
    let far = near.far_above + both_sides(near.above);
    let around = both_sides(near.averages) + near.averages_above + near.averages_below;
    let left = (end - y) * BOTH - (vec4(0u, 1u, 2u, 3u) * BOTH + 0x40000u);
    // This is 24 divided by the length of the last diagonal. The constant has a nibble for each length but the
    // shortest.
    let length = min(end, 16u - end);
    let share = select((0x334468c0u >> (4u * (length - 1u) % 32u)) & 15u, 24u, length == 1u);
    let by = rest.of_neighbours;
    let pairs = by.x * near.above + by.y * far + by.z * near.averages + by.w * around + rest.of_place.x * left
        + (rest.of_place.z + BIAS) * BOTH;
    let of_first = dot(first.of_neighbours, vec4(near.above.x, far.x, near.averages.x, around.x))
        + dot(first.of_place.xyz, vec3(left.x, select(0u, share, end == y + 1u), 1u)) + BIAS;
    return Scores(pairs, of_first & 0xffffu, by.xy, rest.of_place.y * share, i32(end - y));
}

// `before` has the token before this place, and the one before that.
fn token_table(scores: Scores, x: u32, y: u32, before: vec2<u32>) -> u32 {
    let pair = scores.pairs[x % 4u];
    let ahead = select(pair >> 16u, pair & 0xffffu, x < 4u) + select(0u, scores.on_last, i32(x) + 1 == scores.places);
    let biased = select(ahead + dot(scores.of_row, before), scores.first, x == 0u);
    let score = u32(max(i32(biased - BIAS), 0));
    var table = min(min(score >> 6u, (score >> 8u) + 12u), min((score >> 9u) + 20u, FIRST_TOKEN_TABLES - 1u));
    if x == 0u && y == 0u {
        table = FIRST_TOKEN_TABLES + min(score >> 10u, 15u);
    }
    return select(IDLE_TABLE, table, i32(x) < scores.places);
}
