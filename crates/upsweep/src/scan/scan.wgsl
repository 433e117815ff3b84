// One workgroup scans one tile, then adds the total of all tiles before it.
//
// A scan in place runs it twice: with `params.prefixes_only` to leave that total in `prefixes`, and
// then compiled with IN_PLACE to use it.

alias Value = u32;

fn identity() -> Value {
    return IDENTITY;
}

fn split(value: Value) -> array<u32, PIECES> {
    return array<u32, PIECES>(value & 0xffffu, value >> 16u);
}

fn join(pieces: array<u32, PIECES>) -> Value {
    return pieces[0] | (pieces[1] << 16u);
}

fn fetch(source: u32, index: u32) -> u32 {
    if IN_PLACE {
        return output[params.output_at + index];
    }
    return input[params.input_at + index];
}

fn tile_total(tile: u32) -> Value {
    var own = identity();
    for (var at = first_item(tile); at < first_item(tile) + ITEMS; at++) {
        own = combine(own, fetch(0u, at));
    }
    return scan_workgroup(own).total;
}

// Scans this thread's items alone, and returns their total.
fn scan_items() -> Value {
    var running = identity();
    for (var i = 0u; i < ITEMS; i++) {
        let inclusive = combine(running, items[i]);
        items[i] = select(inclusive, running, EXCLUSIVE);
        running = inclusive;
    }
    return running;
}

fn store_tile(tile: u32, len: u32, before: Value) {
    for (var i = 0u; i < ITEMS; i++) {
        staged[thread * ITEMS + i] = combine(before, items[i]);
    }
    workgroupBarrier();
    let start = tile * TILE + thread;
    if (tile + 1u) * TILE <= len {
        for (var i = 0u; i < ITEMS; i++) {
            output[params.output_at + start + i * WORKGROUP] = staged[thread + i * WORKGROUP];
        }
    } else {
        for (var at = 0u; start + at < len; at += WORKGROUP) {
            output[params.output_at + start + at] = staged[thread + at];
        }
    }
}

fn main(group: u32) {
    let claim = claim_tile(u32(IN_PLACE));
    let tile = claim.tile;
    if tile > last_tile(claim.len) {
        return;
    }
    load_tile(0u, tile, claim.len, identity());
    let scanned = scan_workgroup(scan_items());

    var before: Value;
    if IN_PLACE {
        before = prefixes[tile];
    } else {
        publish(tile, TOTAL, scanned.total);
        before = combine(params.initial, look_back(tile, scanned.total));
        if thread == 0u && tile == last_tile(claim.len) {
            grand_total[params.grand_total_at] = combine(before, scanned.total);
        }
    }

    if params.prefixes_only == 0u {
        store_tile(tile, claim.len, combine(before, scanned.before));
    } else if thread == 0u {
        prefixes[tile] = before;
    }
}
