// One workgroup finds the heads of the runs in one tile. Each head writes its own run's value, and
// the length of the run that it ends.

// The number of heads, and the index of the last.
alias Value = vec2<u32>;

const EXACT = true;

fn identity() -> Value {
    return Value();
}

fn combine(earlier: Value, later: Value) -> Value {
    return Value(earlier.x + later.x, max(earlier.y, later.y));
}

fn split(value: Value) -> array<u32, PIECES> {
    return array<u32, PIECES>(value.x, value.y);
}

fn join(pieces: array<u32, PIECES>) -> Value {
    return Value(pieces[0], pieces[1]);
}

fn fetch(source: u32, index: u32) -> u32 {
    return input[params.input_at + index];
}

fn tile_total(tile: u32) -> Value {
    var own = identity();
    for (var at = tile * TILE + thread; at < (tile + 1u) * TILE; at += WORKGROUP) {
        if at == 0u || fetch(0u, at) != fetch(0u, at - 1u) {
            own = Value(own.x + 1u, at);
        }
    }
    return scan_workgroup(own).total;
}

// A bit for each of this thread's items that starts a run.
fn find_heads(tile: u32, len: u32) -> u32 {
    var previous = fetch(0u, max(tile * TILE, 1u) - 1u);
    load_tile(0u, tile, len, 0u);
    if thread > 0u {
        previous = staged[thread * ITEMS - 1u];
    }
    var heads = u32(first_item(tile) == 0u);
    for (var i = 0u; i < ITEMS; i++) {
        heads |= select(0u, 1u << i, items[i] != previous);
        previous = items[i];
    }
    return heads & items_in_range(tile, len);
}

fn store_values(before: Value, heads: u32) {
    for (var at = thread; at < heads; at += WORKGROUP) {
        values[params.values_at + before.x + at] = staged[at];
    }
}

fn store_lengths(before: Value, heads: u32) {
    for (var at = thread; at < heads; at += WORKGROUP) {
        let start = select(before.y, staged[max(at, 1u) - 1u], at > 0u);
        if before.x + at > 0u {
            lengths[params.lengths_at + before.x + at - 1u] = staged[at] - start;
        }
    }
}

// No head ends the last run.
fn close_last_run(runs: Value, len: u32) {
    count[params.count_at] = runs.x;
    if runs.x > 0u {
        lengths[params.lengths_at + runs.x - 1u] = len - runs.y;
    }
}

fn main(group: u32) {
    let claim = claim_tile(0u);
    let tile = claim.tile;
    if tile > last_tile(claim.len) {
        return;
    }
    let heads = find_heads(tile, claim.len);
    let last_head = select(0u, first_item(tile) + firstLeadingBit(heads), heads != 0u);
    let scanned = scan_workgroup(Value(countOneBits(heads), last_head));
    publish(tile, TOTAL, scanned.total);
    stage_chosen_items(heads, scanned.before.x);
    let before = look_back(tile, scanned.total);

    workgroupBarrier();
    store_values(before, scanned.total.x);
    workgroupBarrier();
    stage_chosen_indices(tile, heads, scanned.before.x);
    workgroupBarrier();
    store_lengths(before, scanned.total.x);
    if thread == 0u && tile == last_tile(claim.len) {
        close_last_run(combine(before, scanned.total), claim.len);
    }
}
