// Lossless prediction, which encoding and decoding share. `cpu/predict.rs` is its twin.

import package::coding::geometry::block_at;

// The median edge detector of LOCO-I, by Weinberger, Seroussi and Sapiro (2000). It looks at nothing outside the cell.
fn prediction(place: vec2<u32>, west: i32, north: i32, north_west: i32) -> i32 {
    if place.y == 0u {
        return select(west, 0, place.x == 0u);
    }
    return select(clamp(west + north - north_west, min(west, north), max(west, north)), north, place.x == 0u);
}

// Where a place of a cell is among its blocks.
fn in_blocks(place: vec2<u32>) -> u32 {
    return 64u * block_at(place) + place.y % 8u * 8u + place.x % 8u;
}
