// Each thread turns one cell of a lossless packet from residuals into samples.

fn restore(start: u32, side: u32) {
    var above: array<i32, 32u>;
    var west = 0;
    var north_west = 0;
    for (var at = 0u; at < side * side; at += 2u) {
        let place = vec2(at & (side - 1u), at >> firstTrailingBit(side));
        let residuals = blocks[(start + in_blocks(place)) / 2u];
        var pair = 0u;
        for (var x = 0u; x < 2u; x++) {
            let north = above[place.x + x];
            let predicted = prediction(place + vec2(x, 0u), west, north, north_west);
            west = wrapped(vec4(unpack_one(residuals, x) + predicted), params.depth).x;
            north_west = north;
            above[place.x + x] = west;
            pair = (pair >> 16u) | (u32(west) << 16u);
        }
        samples[(start + at) / 2u] = pair;
    }
}

fn main(group: u32) {
    // Each tile has a thread for each cell that it could have.
    let index = group * WORKGROUP + thread;
    let tile = index % params.tiles;
    let plane = index / params.tiles / 2u;
    let cell = index / params.tiles % 2u;
    let logs = tile_logs(plane);
    if plane < params.components && cell <= logs.y - logs.x && steps[packet_at(tile % params.across, tile / params.across)] == LOSSLESS {
        restore(tile_start(plane, tile) + (cell << (2u * logs.x)), 1u << logs.x);
    }
}
