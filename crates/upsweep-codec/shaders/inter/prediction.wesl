// Motion compensation, for a square of 4×4 samples in each thread. `cpu/inter/prediction.rs` is its twin.
//
// A whole picture is kept as its planes in rows, padded to whole tiles, with two samples in a word. There are two of
// each kind in a buffer, for even and for odd frames. The kernel supplies `picture_word(picture, at)`.

import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{corner_of, halved, plane_start, tile_logs, tile_start, tiles_down};
import kernel::picture_word;

// The kinds of picture.
const REFERENCE = 0u;
const SOURCE = 1u;

// The six taps of the filter, in 64ths, at one to four eighths of a sample. The later eighths mirror those.
const TAP_0 = vec4(1, 2, 2, 2);
const TAP_1 = vec4(-5, -9, -9, -9);
const TAP_2 = vec4(62, 57, 49, 39);
const TAP_3 = vec4(8, 17, 28, 39);
const TAP_4 = vec4(-2, -4, -7, -9);
const TAP_5 = vec4(0, 1, 1, 2);

struct Taps {
    before: vec3<i32>,
    after: vec3<i32>,
}

struct Square {
    plane: u32,
    // Its corner in the plane, and its first sample among the working values.
    corner: vec2<u32>,
    first: u32,
}

struct Rows {
    each: array<vec4<i32>, 4u>,
}

// The squares of a tile's plane are numbered in rows.
fn square_of(plane: u32, tile: u32, number: u32) -> Square {
    let across_log = tile_logs(plane).x - 2u;
    let within = 4u * vec2(number - ((number >> across_log) << across_log), number >> across_log);
    let first = tile_start(plane, tile) + (within.y << tile_logs(plane).x) + within.x;
    return Square(plane, corner_of(plane, tile) + within, first);
}

fn padded_size(plane: u32) -> vec2<u32> {
    return vec2(params.band.across, tiles_down()) << tile_logs(plane);
}

// The word of a frame's picture that has this place.
fn word_at(frame: u32, plane: u32, place: vec2<u32>) -> u32 {
    return (frame % 2u * params.band.values + plane_start(plane) + place.y * padded_size(plane).x + place.x) / 2u;
}

// A reference has its samples' top bits flipped, so that a new buffer is mid-grey.
fn flipped(word: u32) -> u32 {
    return word ^ (0x10001u << (params.band.depth - 1u));
}

fn split_pairs(first: u32, second: u32) -> vec4<i32> {
    return vec4<i32>(vec4(first & 0xffffu, first >> 16u, second & 0xffffu, second >> 16u));
}

// Word `at` of a row that starts at word `row`, and ends at its word `last`, or else the nearest.
fn word_in_row(picture: u32, row: u32, at: i32, last: i32) -> u32 {
    return picture_word(picture, row + u32(clamp(at, 0, last)));
}

// Past an end of a row, only the nearest sample of that word repeats.
fn at_edge(word: u32, at: i32, last: i32) -> u32 {
    return select(select(word, (word >> 16u) * 0x10001u, at > last), (word & 0xffffu) * 0x10001u, at < 0);
}

fn row_at(frame: u32, plane: u32, y: i32) -> u32 {
    return word_at(frame, plane, vec2(0u, u32(clamp(y, 0, i32(padded_size(plane).y) - 1))));
}

// Two samples from `x` on, given the word that has the first and the word after it.
fn aligned(x: i32, first: u32, second: u32) -> u32 {
    return select(first, (first >> 16u) | (second << 16u), (x & 1) == 1);
}

// The square at the whole part of the vector.
fn moved_square(picture: u32, frame: u32, square: Square, vector: vec2<i32>) -> Rows {
    let place = vec2<i32>(square.corner) + (vector >> (2u + halved(square.plane)));
    let last = i32(padded_size(square.plane).x / 2u) - 1;
    var rows: Rows;
    for (var y = 0u; y < 4u; y++) { // unroll
        let row = row_at(frame, square.plane, place.y + i32(y));
        var words: array<u32, 3u>;
        for (var at = 0u; at < 3u; at++) { // unroll
            let word = (place.x >> 1u) + i32(at);
            words[at] = at_edge(word_in_row(picture, row, word, last), word, last);
        }
        rows.each[y] = split_pairs(aligned(place.x, words[0], words[1]), aligned(place.x, words[1], words[2]));
    }
    return rows;
}

fn taps_of(eighths: i32) -> Taps {
    let at = u32(clamp(min(eighths, 8 - eighths), 1, 4) - 1);
    let near = select(vec3(TAP_0[at], TAP_1[at], TAP_2[at]), vec3(0, 0, 64), eighths == 0);
    let far = select(vec3(TAP_3[at], TAP_4[at], TAP_5[at]), vec3(0), eighths == 0);
    return Taps(select(near, far.zyx, eighths > 4), select(far, near.zyx, eighths > 4));
}

// Filters the nine samples of a row from `x` on.
fn filter_row(row: u32, x: i32, last: i32, taps: Taps) -> vec4<i32> {
    var words: array<u32, 5u>;
    for (var at = 0u; at < 5u; at++) { // unroll
        words[at] = word_in_row(REFERENCE, row, (x >> 1u) + i32(at), last);
    }
    if x < 0 || (x >> 1u) + 4 > last {
        for (var at = 0u; at < 5u; at++) { // unroll
            words[at] = at_edge(words[at], (x >> 1u) + i32(at), last);
        }
    }
    let a = split_pairs(aligned(x, words[0], words[1]), aligned(x, words[1], words[2]));
    let b = split_pairs(aligned(x, words[2], words[3]), aligned(x, words[3], words[4]));
    let ninth = i32(aligned(x, words[4], 0u) & 0xffffu);
    return taps.before.x * a + taps.before.y * vec4(a.yzw, b.x) + taps.before.z * vec4(a.zw, b.xy)
        + taps.after.x * vec4(a.w, b.xyz) + taps.after.y * b + taps.after.z * vec4(b.yzw, ninth);
}

// The prediction of a square from the reference that frame `frame` left.
fn predict(frame: u32, square: Square, vector: vec2<i32>) -> Rows {
    let eighths = ((vector << vec2(1u)) >> halved(square.plane)) & vec2(7);
    var rows = Rows();
    if all(eighths == vec2(0)) {
        rows = moved_square(REFERENCE, frame, square, vector);
    } else {
        let place = vec2<i32>(square.corner) + (vector >> (2u + halved(square.plane))) - 2;
        let last = i32(padded_size(square.plane).x / 2u) - 1;
        let across = taps_of(eighths.x);
        let down = taps_of(eighths.y);
        var filtered: array<vec4<i32>, 9u>;
        for (var y = 0u; y < 9u; y++) { // unroll
            filtered[y] = filter_row(row_at(frame, square.plane, place.y + i32(y)), place.x, last, across);
        }
        for (var y = 0u; y < 4u; y++) { // unroll
            let sums = down.before.x * filtered[y] + down.before.y * filtered[y + 1u] + down.before.z * filtered[y + 2u]
                + down.after.x * filtered[y + 3u] + down.after.y * filtered[y + 4u] + down.after.z * filtered[y + 5u];
            rows.each[y] = clamp((sums + 2048) >> vec4(12u), vec4(0), vec4((1 << params.band.depth) - 1));
        }
    }
    return rows;
}
