// Finds each tile's motion since the last frame that was given. A workgroup of 64 threads takes a tile.
// `cpu/inter/search.rs` is its twin.
//
// Text is too fine and too regular for a search from coarse to fine, but it scrolls by whole rows and stays exactly the
// same. So the hashes of the tile's rows are first looked for above and below it. Failing that, 16×16 places are tried
// at a quarter of the size, and 8×8 around the best at full size. A quadratic through the distances around the best of
// those gives the fraction, with no interpolation.
//
// A distance is a sum of squares, since that is two dot products for each four bytes.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{TILE_LOG, Band, corner_of};
import package::coding::modes::{global_vector, mode_with};
import package::decode::sections::FRAME_COUNT;
import package::encode::sections::{FOUND, GLOBAL_MOTION, in_tiles};
import package::inter::prediction::{SOURCE, split_pairs, word_at};
import package::inter::summary::{hash_at, luma_bytes, luma_plane, luma_size, mean_at, top_bytes};

@group(0) @binding(0) var<storage, read_write> working: array<vec2<u32>>;
@group(0) @binding(1) var<storage, read_write> modes: array<u32>;
@group(0) @binding(2) var<storage, read_write> summaries: array<u32>;
@group(0) @binding(3) var<storage, read_write> sources: array<u32>;
@group(0) @binding(4) var<storage, read_write> tiles: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    is_lossless: u32,
}

// How many rows a page may scroll by, either way.
const SCROLL_REACH = 256u;
// The coarse search's centre stays so near, in its own samples, that every vector fits 12 bits.
const FARTHEST_CENTRE = 116u;
const SIDE = 1u << TILE_LOG;
const NONE = 0xffffffffu;

// What is looked for, and where, four samples to a word. A row of the window has an odd number of words, so that
// threads in different rows use different banks.
const WINDOW_WORDS = SIDE / 4u + 3u;
var<workgroup> block: array<u32, SIDE * SIDE / 4u>;
var<workgroup> window: array<u32, (SIDE + 8u) * WINDOW_WORDS>;
var<workgroup> distances: array<u32, 64u>;
// The least key of each stage, which has a cost above a place.
var<workgroup> bests: array<atomic<u32>, 3u>;
var<workgroup> block_squares: array<atomic<u32>, 3u>;

var<private> last_frame: u32;
var<private> corner: vec2<u32>;

fn picture_word(picture: u32, at: u32) -> u32 {
    return sources[at];
}

// The scrolls are tried from the shortest on.
fn scroll_of(turn: u32) -> i32 {
    return select(-i32(turn / 2u), i32(turn + 1u) >> 1u, turn % 2u == 1u);
}

// Whether hash `at` of the tile is that of the last frame so many rows away.
fn has_same_hash(at: u32, rows: i32) -> bool {
    let top = u32(i32(corner.y) + rows);
    let column = corner.x / 16u + at / SIDE;
    let before = summaries[hash_at(last_frame, column, min(top, luma_size().y - SIDE) + at % SIDE)];
    return top <= luma_size().y - SIDE && before == summaries[hash_at(last_frame + 1u, column, corner.y + at % SIDE)];
}

// Leaves the first turn whose scroll makes the tile what the last frame had. Most scrolls fail at their first hash, so
// a thread tests that of all its own at once.
fn search_scrolls() {
    var hopeful = 0u;
    for (var own = 0u; own < 2u * SCROLL_REACH / WORKGROUP; own++) { // unroll
        hopeful |= u32(has_same_hash(0u, scroll_of(own * WORKGROUP + thread))) << own;
    }
    for (; hopeful != 0u; hopeful &= hopeful - 1u) {
        let turn = firstTrailingBit(hopeful) * WORKGROUP + thread;
        var is_same = turn < atomicLoad(&bests[0]);
        for (var at = 1u; is_same && at < SIDE * SIDE / 16u; at++) {
            is_same = has_same_hash(at, scroll_of(turn));
        }
        if is_same {
            atomicMin(&bests[0], turn);
        }
    }
}

// The bytes from `shift` bits into the first word on.
fn unaligned(first: u32, second: u32, shift: u32) -> u32 {
    return (first >> shift) | ((second << 1u) << (31u - shift));
}

// naga's MSL would declare an operand twice if two of these in one function shared it.
fn dot_bytes(a: u32, b: u32) -> u32 {
    return dot4U8Packed(a, b);
}

// What four bytes of the window add to a distance. The block's own squares are the same everywhere, and are added once.
fn part_of_distance(wanted: u32, found: u32) -> vec2<u32> {
    return vec2(dot_bytes(found, found), dot_bytes(wanted, found));
}

// Puts word `at` of the block in place, for a stage of the search.
fn load_block(stage: u32, at: u32, bytes: u32) {
    block[at] = bytes;
    atomicAdd(&block_squares[stage], dot_bytes(bytes, bytes));
}

// Four of a frame's means. Past an edge, the nearest repeats.
fn four_means(frame: u32, first: vec2<i32>) -> u32 {
    var bytes = 0u;
    for (var x = 0u; x < 4u; x++) { // unroll
        let place = clamp(first + vec2(i32(x), 0), vec2(0), vec2<i32>(luma_size() / 4u) - 1);
        bytes |= summaries[mean_at(frame, vec2<u32>(place))] << (8u * x);
    }
    return bytes;
}

// Where word `at` of rows of so many words is.
fn place_of_word(at: u32, words: u32) -> vec2<i32> {
    return vec2<i32>(vec2(at % words * 4u, at / words));
}

fn steps_from(place: vec2<u32>, centre: i32) -> u32 {
    return u32(dot(abs(vec2<i32>(place) - centre), vec2(1)));
}

// Returns the best offset, in means. It is centred on the last frame's global vector. Every thread must call it.
fn search_coarsely() -> vec2<i32> {
    let last = global_vector(vec2(tiles[in_tiles(GLOBAL_MOTION, 0u)], tiles[in_tiles(GLOBAL_MOTION, 1u)]));
    let centre = clamp((last + 8) >> vec2(4u), vec2(-i32(FARTHEST_CENTRE)), vec2(i32(FARTHEST_CENTRE)));
    let first = vec2<i32>((corner + SIDE / 2u) / 4u) - 4;
    if thread < 16u {
        load_block(1u, thread, four_means(last_frame + 1u, first + place_of_word(thread, 2u)));
    }
    for (var at = thread; at < 23u * 6u; at += WORKGROUP) {
        window[at / 6u * WINDOW_WORDS + at % 6u] = four_means(last_frame, first + centre - 8 + place_of_word(at, 6u));
    }
    workgroupBarrier();
    // A thread takes four places in a row, which share their words.
    let squares = vec2(atomicLoad(&block_squares[1]), 0u);
    var sums = array(squares, squares, squares, squares);
    for (var y = 0u; y < 8u; y++) {
        let row = (thread / 4u + y) * WINDOW_WORDS + thread % 4u;
        for (var x = 0u; x < 4u; x++) { // unroll
            sums[x] += part_of_distance(block[2u * y], unaligned(window[row], window[row + 1u], 8u * x))
                + part_of_distance(block[2u * y + 1u], unaligned(window[row + 1u], window[row + 2u], 8u * x));
        }
    }
    var best = NONE;
    for (var x = 0u; x < 4u; x++) { // unroll
        let at = 4u * thread + x;
        best = min(best, ((sums[x].x - 2u * sums[x].y + 4u * steps_from(vec2(at % 16u, at / 16u), 8)) << 8u) | at);
    }
    atomicMin(&bests[1], best);
    best = workgroupUniformLoad(&bests[1]);
    return centre + vec2<i32>(vec2(best % 16u, best / 16u % 16u)) - 8;
}

// Leaves the distances of the 8×8 offsets from `first` on, and returns the best inner one. Every thread must call it.
fn search_finely(first: vec2<i32>) -> u32 {
    for (var at = thread; at < SIDE * SIDE / 4u; at += WORKGROUP) {
        load_block(2u, at, luma_bytes(corner + vec2<u32>(place_of_word(at, SIDE / 4u))));
    }
    let words = SIDE / 4u + 2u;
    for (var at = thread; at < (SIDE + 8u) * words; at += WORKGROUP) {
        let place = max(vec2<i32>(corner) + first + place_of_word(at, words), vec2(0));
        let word = word_at(last_frame, luma_plane(), min(vec2<u32>(place), luma_size() - vec2(4u, 1u)));
        let four = split_pairs(picture_word(SOURCE, word), picture_word(SOURCE, word + 1u));
        window[at / words * WINDOW_WORDS + at % words] = top_bytes(four);
    }
    workgroupBarrier();
    let place = vec2(thread % 8u, thread / 8u);
    var sums = vec2(atomicLoad(&block_squares[2]), 0u);
    for (var y = 0u; y < SIDE; y++) {
        let row = (place.y + y) * WINDOW_WORDS + place.x / 4u;
        for (var x = 0u; x < SIDE / 4u; x++) {
            let found = unaligned(window[row + x], window[row + x + 1u], place.x % 4u * 8u);
            sums += part_of_distance(block[y * (SIDE / 4u) + x], found);
        }
    }
    let own = sums.x - 2u * sums.y;
    distances[thread] = own;
    if all(place - 1u < vec2(6u)) {
        atomicMin(&bests[2], ((own / 2u + 2u * steps_from(place, 4)) << 6u) | thread);
    }
    return workgroupUniformLoad(&bests[2]) % 64u;
}

fn three_distances(at: u32) -> vec3<u32> {
    return vec3(distances[at - 1u], distances[at], distances[at + 1u]);
}

// Where a quadratic surface through the 3×3 distances around `at` is least, in quarters from there.
fn vertex_near(at: u32) -> vec2<i32> {
    let most = max(max(three_distances(at - 8u), three_distances(at)), three_distances(at + 8u));
    let extra_bits = vec3(firstLeadingBit(max(max(most.x, most.y), max(most.z, 2048u))) - 11u);
    let above = vec3<i32>(three_distances(at - 8u) >> extra_bits);
    let level = vec3<i32>(three_distances(at) >> extra_bits);
    let below = vec3<i32>(three_distances(at + 8u) >> extra_bits);
    let slopes = vec2(level.x - level.z, above.y - below.y);
    let curves = vec2(level.x + level.z, above.y + below.y) - 2 * level.y;
    // Real distances level off towards the corners, so the twist is half as much again as those say.
    let twist = (3 * (above.x + below.z - above.z - below.x)) >> 3u;
    let area = curves.x * curves.y - twist * twist;
    let moments = curves.yx * slopes - twist * slopes.yx;
    let quarters = min(vec2<u32>(4 * abs(moments) + area) / u32(2 * max(area, 1)), vec2(3u));
    return select(sign(moments) * vec2<i32>(quarters), vec2(0), distances[at] == 0u || area <= 0 || curves.x <= 0);
}

fn main(group: u32) {
    last_frame = modes[FRAME_COUNT];
    corner = corner_of(0u, group);
    if thread < 3u {
        atomicStore(&bests[thread], NONE);
        atomicStore(&block_squares[thread], 0u);
    }
    workgroupBarrier();
    search_scrolls();
    let scroll = workgroupUniformLoad(&bests[0]);
    var vector = vec2(0, 4 * scroll_of(scroll));
    if scroll == NONE {
        let first = 4 * search_coarsely() - 4;
        let at = search_finely(first);
        if thread == 0u {
            vector = 4 * (first + vec2<i32>(vec2(at % 8u, at / 8u))) + vertex_near(at);
        }
    }
    if thread == 0u {
        tiles[in_tiles(FOUND, group)] = mode_with(vector);
    }
}
