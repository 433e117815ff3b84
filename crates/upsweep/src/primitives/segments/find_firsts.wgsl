// One thread finds the segment that one tile starts in.

fn main(group: u32) {
    let tile = group * WORKGROUP + thread;
    let count = given_length();
    if tile == 0u {
        firsts[0] = select(0u, min(offset_of(count), params.room), count > 0u);
        firsts[1] = count;
    }
    if MARKS + tile < FIRSTS_HEADER {
        firsts[MARKS + tile] = 0u;
    }
    if tile <= params.tiles {
        firsts[FIRSTS_HEADER + tile] = segment_among(tile * params.tile, 0u, max(count, 1u) - 1u);
    }
}
