// Finds the tails of the runs in a tile: the items that the next one differs from. Each tail writes
// its own run.
//
// Needs `put_run(slot, value, length)`.

// The number of tails, and the index after the last.
alias Value = vec2<u32>;

// The first item of each quad, for the quad before it to compare with.
var<workgroup> following: array<u32, TILE / 4u + 1u>;

fn identity() -> Value {
    return Value();
}

fn combine(earlier: Value, later: Value) -> Value {
    return Value(earlier.x + later.x, max(earlier.y, later.y));
}

// Loads the tile, and gives a bit for each item of this thread's stretch that ends a run.
fn find_tails(tile: u32, len: u32) -> u32 {
    var after_tile = 0u;
    if (tile + 1u) * TILE < len {
        after_tile = fetch((tile + 1u) * TILE);
    }
    load_tile(tile, len, 0u);
    for (var row = 0u; row < ROWS; row++) {
        following[quad_in(row)] = items[row].x;
    }
    if thread == 0u {
        following[TILE / 4u] = after_tile;
    }
    workgroupBarrier();
    var tails = 0u;
    for (var row = 0u; row < ROWS; row++) {
        tails |= quad_bits(row, items[row] != vec4(items[row].yzw, following[quad_in(row) + 1u]));
    }
    let to_last = len - 1u - stretch_start(tile);
    return trade_choices(tile, len, tails) | select(0u, 1u << to_last, to_last < ITEMS);
}

// All threads call it, and it is a barrier. Another must come before `store_runs`.
fn scan_tails(tile: u32, tails: u32) -> Scanned {
    let end = select(0u, stretch_start(tile) + firstLeadingBit(tails) + 1u, tails != 0u);
    let scanned = scan_workgroup(Value(countOneBits(tails), end));
    share_stretch(tails, scanned.before);
    return scanned;
}

fn store_runs(tile: u32, before_tile: Value) {
    for (var row = 0u; row < ROWS; row++) { // unroll
        let chosen = chosen_at(quad_in(row));
        let first = first_item(tile, row);
        let nearest = select(0u, first - countLeadingZeros(chosen.earlier), chosen.earlier != 0u);
        var before = combine(combine(before_tile, chosen.before_stretch), Value(countOneBits(chosen.earlier), nearest));
        for (var tails = chosen.own & 15u; tails != 0u; tails &= tails - 1u) {
            let word = firstTrailingBit(tails);
            let pair = select(items[row].xy, items[row].zw, word >= 2u);
            put_run(before.x, select(pair.x, pair.y, word % 2u == 1u), first + word + 1u - before.y);
            before = Value(before.x + 1u, first + word + 1u);
        }
    }
}
