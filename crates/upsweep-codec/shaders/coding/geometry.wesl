// How a frame is cut up, and where its working values lie. `geometry.rs` is its twin, and `docs/codec-format.md`
// defines its tiles, cells, blocks, strips and packets. A tile here is a square of the picture, and not a workgroup's
// share.
//
// A buffer of working values holds one plane after another, with two values of 16 bits in a word. Each tile's part of a
// plane is together, either as samples in rows or as blocks of coefficients.

import upsweep_gpu::util::dispatch::params;

// A frame, or a band of its strips that is coded like one. Every kernel's `Params` has it as `band`.
struct Band {
    @align(16) depth: u32,
    components: u32,
    // Bit 0 is set if chroma is halved across, and bit 1 if it is halved down.
    halved: u32,
    // The blocks in a tile, over all planes.
    tile_blocks: u32,
    // The tiles in a row, and in all.
    across: u32,
    tiles: u32,
    // The tiles in a packet, and the packets in a strip and in all.
    per_packet: u32,
    strip_packets: u32,
    packets: u32,
    // The number that the band's first packet has in the whole frame.
    first_packet: u32,
    // The working values in the first plane, in each of chroma, and in all.
    luma_len: u32,
    chroma_len: u32,
    values: u32,
    // Chroma's step, in sixteenths of luma's.
    chroma_scale: u32,
    // 1 for the visual tune, and otherwise 0.
    is_visual: u32,
    // The most frames from one coding afresh of a tile to the next, or 0 in version 1.
    refresh: u32,
}

// The base-2 logarithm of a tile's side: 4 in the fast preset, and 5 in the best.
const TILE_LOG: u32 = constants::TILE_LOG;
// The rows of tiles in a strip.
const STRIP_ROWS = 8u;
// The half of a packet at which its tiles' classes start.
const CLASSES_START = 3u;
// The bits of a packet's first word that hold its number. The frame's number is above them.
const INDEX_BITS = 20u;
// The words of an inter stream's index that come before its bitmap.
const BITMAP_START = 3u;
// Lossy samples are scaled up to this many bits before they are transformed.
const WORKING_DEPTH = 14u;

// A decoder keeps a word for each block, with its tile's adaptation this far above the logarithm of its transform's
// side.
const ADAPTATION_SHIFT = 4u;

// Quantiser steps with a meaning: no quantising, the finest lossy step, and the one that leaves only zeros.
const LOSSLESS = 0u;
const FINEST = 4u;
const EMPTY = 65535u;
// These two stand in for a step: for a packet that is missing or damaged, and for a search that has ended.
const LOST = 65536u;
const DONE = 65536u;

fn has_extensions() -> bool {
    return params.band.refresh > 0u;
}

fn is_inter() -> bool {
    return params.band.refresh > 1u;
}

fn bitmap_words() -> u32 {
    return (params.band.packets + 31u) / 32u;
}

// The words of an index before its entries.
fn head_words() -> u32 {
    return select(0u, BITMAP_START + bitmap_words() + 1u, is_inter());
}

fn tiles_down() -> u32 {
    return params.band.tiles / params.band.across;
}

fn halved(plane: u32) -> vec2<u32> {
    return select(vec2(0u), vec2(params.band.halved & 1u, params.band.halved >> 1u), plane - 1u < 2u);
}

fn is_alpha(plane: u32) -> bool {
    return plane % 2u == 1u && plane + 1u == params.band.components;
}

// The base-2 logarithms of a tile's width and height in a plane. The width is also the side of its cells.
fn tile_logs(plane: u32) -> vec2<u32> {
    return TILE_LOG - halved(plane);
}

fn area_log(plane: u32) -> u32 {
    return tile_logs(plane).x + tile_logs(plane).y;
}

// Whether transforms come in several sizes, as they do in the best preset.
fn has_sizes() -> bool {
    return TILE_LOG > 4u;
}

fn plane_start(plane: u32) -> u32 {
    return select(params.band.luma_len + (plane - 1u) * params.band.chroma_len, 0u, plane == 0u);
}

fn plane_of(at: u32) -> u32 {
    return u32(at >= plane_start(1u)) + u32(at >= plane_start(2u))
        + u32(at >= plane_start(3u) && params.band.components > 3u);
}

fn tile_start(plane: u32, tile: u32) -> u32 {
    return plane_start(plane) + (tile << area_log(plane));
}

// Planes are padded, so this may be past the last tile.
fn tile_of(plane: u32, at: u32) -> u32 {
    return (at - plane_start(plane)) >> area_log(plane);
}

// A packet's first tile, and how many it has.
fn tiles_of(packet: u32) -> vec2<u32> {
    let per_strip = STRIP_ROWS * params.band.across;
    let strip = packet / params.band.strip_packets;
    let first = strip * per_strip + packet % params.band.strip_packets * params.band.per_packet;
    return vec2(first, min(first + params.band.per_packet, min((strip + 1u) * per_strip, params.band.tiles)) - first);
}

fn packet_at(column: u32, row: u32) -> u32 {
    return row / STRIP_ROWS * params.band.strip_packets
        + (row % STRIP_ROWS * params.band.across + column) / params.band.per_packet;
}

// A tile's column and row.
fn place_of_tile(tile: u32) -> vec2<u32> {
    return vec2(tile % params.band.across, tile / params.band.across);
}

// Where its part of a plane starts.
fn corner_of(plane: u32, tile: u32) -> vec2<u32> {
    return place_of_tile(tile) << tile_logs(plane);
}

fn packet_of(tile: u32) -> u32 {
    return packet_at(place_of_tile(tile).x, place_of_tile(tile).y);
}

// The column and row of a block of a cell. Blocks are in Z order.
fn block_place(block: u32) -> vec2<u32> {
    let both = vec2(block, block >> 1u);
    return (both & vec2(1u)) | ((both >> vec2(1u)) & vec2(2u));
}

// The block of a cell that has this sample.
fn block_at(place: vec2<u32>) -> u32 {
    let spread = ((place >> vec2(3u)) & vec2(1u)) | ((place >> vec2(2u)) & vec2(4u));
    return spread.x | (spread.y << 1u);
}

// Mixes the means of the four quarters of a square by a Haar step, which is its own inverse.
fn mixed_means(means: vec4<i32>) -> vec4<i32> {
    let sums = vec2(means.x + 1 + means.y, means.x + 1 - means.y);
    let others = vec2(means.z + means.w, means.z - means.w);
    return vec4(sums + others, sums - others) >> vec4(1u);
}

// The low `bits` bits of each value, as signed numbers.
fn wrapped(values: vec4<i32>, bits: u32) -> vec4<i32> {
    return (values << vec4(32u - bits)) >> vec4(32u - bits);
}

fn pack_four(values: vec4<i32>) -> vec2<u32> {
    let bits = vec4<u32>(values);
    return (bits.xz & vec2(0xffffu)) | (bits.yw << vec2(16u));
}

fn unpack_four(pairs: vec2<u32>) -> vec4<i32> {
    return vec4<i32>(pairs.xxyy << vec4(16u, 0u, 16u, 0u)) >> vec4(16u);
}

fn unpack_one(pair: u32, at: u32) -> i32 {
    return i32(pair << (16u - at % 2u * 16u)) >> 16u;
}

// The half at which the rANS states start, in a packet of so many tiles.
fn states_start(tiles: u32) -> u32 {
    return CLASSES_START + (tiles + 3u) / 4u;
}
