// Packs the chosen items of a tile together in `staged`, in order, so that they can be written out
// by neighbouring threads. `chosen` has a bit for each of this thread's items, and `rank` counts
// the chosen items of earlier threads.

// A bit for each of this thread's items that lies before `len`.
fn items_in_range(tile: u32, len: u32) -> u32 {
    let first = first_item(tile);
    return extractBits(0xffffffffu, 0u, min(max(len, first) - first, ITEMS));
}

fn stage_chosen_items(chosen: u32, rank: u32) {
    var slot = rank;
    for (var i = 0u; i < ITEMS; i++) {
        if (chosen & (1u << i)) != 0u {
            staged[slot] = items[i];
            slot++;
        }
    }
}

fn stage_chosen_indices(tile: u32, chosen: u32, rank: u32) {
    var slot = rank;
    for (var left = chosen; left != 0u; left &= left - 1u) {
        staged[slot] = first_item(tile) + firstTrailingBit(left);
        slot++;
    }
}
