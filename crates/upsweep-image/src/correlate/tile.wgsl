// Where a tile's outputs start.
fn corner_of(tile: u32) -> vec2<u32> {
    return vec2(tile % params.tiles_across * params.tile_width, tile / params.tiles_across * params.tile_height);
}
