// What the survey found. Each tile's anchor comes first, as the correlation takes them.

fn norm_at(tile: u32) -> u32 {
    return params.tiles + tile;
}

// Of a picture of floats: the lowest of each channel.
fn lows_at() -> u32 {
    return 2u * params.tiles;
}

// Of a picture of floats: the widest range of a channel, and whether a sample is unsound.
fn range_at() -> u32 {
    return 2u * params.tiles + 1u;
}
