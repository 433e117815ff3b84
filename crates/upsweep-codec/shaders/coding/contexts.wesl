// The context model: it picks which of the fixed tables codes each symbol. Encoding and decoding share it, and
// `model.rs` and `cpu/contexts.rs` are its twins.
//
// A token's score predicts its size, as a weighted sum of the tokens near it and of their averages in earlier blocks.
// The decoder cannot start on a token before it has the one before, so the score of a whole row is worked out ahead,
// except for the part that comes from that row itself.

import package::coding::geometry::{is_alpha, tile_logs};
import package::coding::packet_warp::{SIDE, Block};
import package::coding::tokens::Row;
import kernel::kinds;

// The symbols in every table.
const SYMBOLS = 16u;
// Where each group of tables starts, and how many there are in all. The ordinary tokens' tables come first.
const FIRST_TOKEN_TABLES: u32 = constants::FIRST_TOKEN_TABLES;
const IDLE_TABLE: u32 = constants::IDLE_TABLE;
const END_TABLES: u32 = constants::END_TABLES;
const SIZE_TABLES: u32 = constants::SIZE_TABLES;
const TABLES: u32 = constants::TABLES;

// The kinds of block. The kernel's binding `kinds` has seven vectors for each: three sets of weights, and its end
// tables.
const KIND_FIRST = 0u;
const KIND_FIRST_OF_CHROMA = 1u;
const KIND_LATER_CELL = 2u;
const KIND_NEIGHBOUR = 3u;
const KIND_SIBLING = 4u;
const KIND_FIRST_OF_LOSSLESS = 5u;
const KIND_LOSSLESS = 6u;

// The running averages of each place's token, and of the end, over this tile's earlier blocks, in eighths. The ninth
// row stays zero.
var<private> averages: array<Row, 9u>;
var<private> average_end: i32;
// The two rows of tokens above this one, and the row of averages above it as that was before this block.
var<private> above: Row;
var<private> far_above: Row;
var<private> averages_above: Row;

// The weights of a score. Those of the neighbours are for the near tokens, the far ones, this place's average and the
// averages around it. Those of the place are for the diagonals that are left, for being on the last one, and a
// constant.
struct Weights {
    of_neighbours: vec4<i32>,
    of_place: vec4<i32>,
}

// The weights for a block's first place, for the rest of its first row and column, and for all others.
var<private> at_first: Weights;
var<private> on_edge: Weights;
var<private> inside: Weights;
var<private> starts_cell: bool;
var<private> block_end: i32;

// For the current row: its scores so far, and the weights of the two tokens before a place.
var<private> scores: Row;
var<private> row_weights: vec2<i32>;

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

fn load_weights(at: u32) -> Weights {
    return Weights(bitcast<vec4<i32>>(kinds[at]), bitcast<vec4<i32>>(kinds[at + 1u]));
}

// Starts a block, and returns the table of its end, which is the number of diagonals that have tokens.
fn open_block(block: Block, lossless: bool, is_sibling: bool) -> u32 {
    let at = 7u * kind_of(block, lossless, is_sibling);
    at_first = load_weights(at);
    on_edge = load_weights(at + 2u);
    inside = load_weights(at + 4u);
    starts_cell = block.index == 0u;
    above = Row();
    far_above = Row();
    averages_above = Row();
    let group = kinds[at + 6u];
    return END_TABLES + group.x + min((u32(average_end) + (1u << (group.z - 1u))) >> group.z, group.y);
}

// Moves a running average towards new values. The first block of a cell replaces it.
fn blend(average: vec4<i32>, values: vec4<i32>) -> vec4<i32> {
    return select(((5 * average + 4) >> vec4(3u)) + 3 * values, 8 * values, starts_cell);
}

fn set_end(end: u32) {
    block_end = i32(end);
    average_end = blend(vec4(average_end), vec4(block_end)).x;
}

// The sum of each place's left and right neighbours.
fn both_sides(row: Row) -> Row {
    return Row(
        vec4(0, row.left.xyz) + vec4(row.left.yzw, row.right.x),
        vec4(row.left.w, row.right.xyz) + vec4(row.right.yzw, 0),
    );
}

fn score(
    weights: Weights, near: vec4<i32>, far: vec4<i32>, average: vec4<i32>, around: vec4<i32>, left: vec4<i32>,
) -> vec4<i32> {
    let by = weights.of_neighbours;
    // This is 24 divided by the length of the last diagonal. The constant has a nibble for each length but the
    // shortest.
    let length = u32(min(block_end, 16 - block_end));
    let share = select(i32((0x334468c0u >> (4u * (length - 1u) % 32u)) & 15u), 24, length == 1u);
    let of_place = weights.of_place.x * left + weights.of_place.z
        + select(vec4(0), vec4(weights.of_place.y * share), left == vec4(1));
    return by.x * near + by.y * far + by.z * average + by.w * around + of_place;
}

fn either(first: Weights, other: Weights, is_first: bool) -> Weights {
    return Weights(
        select(other.of_neighbours, first.of_neighbours, is_first), select(other.of_place, first.of_place, is_first),
    );
}

fn open_row(y: u32) {
    let corners = both_sides(above);
    let own = averages[y];
    let beside = both_sides(own);
    let far = Row(far_above.left + corners.left, far_above.right + corners.right);
    let around = Row(
        beside.left + averages_above.left + averages[y + 1u].left,
        beside.right + averages_above.right + averages[y + 1u].right,
    );
    let left = block_end - i32(y) - vec4(0, 1, 2, 3);
    let weights = either(on_edge, inside, y == 0u);
    scores.left = score(weights, above.left, far.left, own.left, around.left, left);
    scores.right = score(weights, above.right, far.right, own.right, around.right, left - 4);
    scores.left.x = score(either(at_first, on_edge, y == 0u), above.left, far.left, own.left, around.left, left).x;
    row_weights = weights.of_neighbours.xy;
}

// `before` has the token before this place, and the one before that.
fn token_table(x: u32, y: u32, before: vec2<i32>) -> u32 {
    let score = u32(max(select(scores.right, scores.left, x < 4u)[x % 4u] + dot(row_weights, before), 0));
    var table = min(min(score >> 6u, (score >> 8u) + 12u), min((score >> 9u) + 20u, FIRST_TOKEN_TABLES - 1u));
    if x + y == 0u {
        table = FIRST_TOKEN_TABLES + min(score >> 10u, 15u);
    }
    return select(IDLE_TABLE, table, i32(x + y) < block_end);
}

fn close_row(y: u32, tokens: Row) {
    far_above = above;
    above = tokens;
    averages_above = averages[y];
    averages[y] = Row(blend(averages_above.left, tokens.left), blend(averages_above.right, tokens.right));
}

fn close_empty_rows(first: u32) {
    for (var y = first; y < SIDE; y++) {
        close_row(y, Row());
    }
}

fn in_row(row: Row, x: u32) -> i32 {
    return select(row.right, row.left, x < 4u)[x % 4u];
}

fn row_of(values: array<i32, 8u>) -> Row {
    return Row(vec4(values[0], values[1], values[2], values[3]), vec4(values[4], values[5], values[6], values[7]));
}
