// All elements are one segment, whose reduction is the total.

fn heads_of(tile: u32) -> u32 {
    return 0u;
}

fn put_reductions(tile: u32, heads: u32, heads_before: u32) {}
