// One workgroup tests one tile, packs what it keeps, and writes that after all that the tiles before
// it kept.

alias Value = u32;

const PIECES = 1u;
const EXACT = true;

fn identity() -> Value {
    return 0u;
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier + later;
}

fn split(value: Value) -> array<u32, PIECES> {
    return array<u32, PIECES>(value);
}

fn join(pieces: array<u32, PIECES>) -> Value {
    return pieces[0];
}

const TESTED_WORDS = 0u;
const TESTED_PACKED = 1u;
const VALUES = 2u;

fn fetch(source: u32, index: u32) -> u32 {
    if source == VALUES {
        return input[params.input_at + index];
    }
    let at = params.tested_at + index;
    if source == TESTED_WORDS {
        return tested[at];
    }
    // Brings the element to the top of the word. The predicate's mask clears what is below it.
    return tested[at >> params.packing] << ((~at << (5u - params.packing)) & 31u);
}

fn is_in_span(kind: u32, word: u32) -> bool {
    return order_key(kind, word & params.mask) - params.low <= params.span;
}

fn items_in_span(kind: u32) -> u32 {
    var bits = 0u;
    for (var i = 0u; i < ITEMS; i++) {
        bits |= select(0u, 1u << i, is_in_span(kind, items[i]));
    }
    return bits;
}

// A bit for each of this thread's items that is kept.
fn test_tile(tile: u32, len: u32) -> u32 {
    if params.packing == 0u {
        load_tile(TESTED_WORDS, tile, len, 0u);
    } else {
        load_tile(TESTED_PACKED, tile, len, 0u);
    }
    var bits: u32;
    if params.kind == FLOAT {
        bits = items_in_span(FLOAT);
    } else {
        bits = items_in_span(select(UNSIGNED, SIGNED, params.kind == SIGNED));
    }
    return select(bits, ~bits, params.inverted != 0u) & items_in_range(tile, len);
}

fn tile_total(tile: u32) -> Value {
    var kept = 0u;
    for (var at = tile * TILE + thread; at < (tile + 1u) * TILE; at += WORKGROUP) {
        kept += u32(is_in_span(params.kind, fetch(TESTED_PACKED, at))) ^ params.inverted;
    }
    return scan_workgroup(kept).total;
}

fn stage_kept(tile: u32, len: u32, kept: u32, rank: u32) {
    if params.indices != 0u {
        stage_chosen_indices(tile, kept, rank);
        return;
    }
    if params.reload != 0u {
        load_tile(VALUES, tile, len, 0u);
        workgroupBarrier();
    }
    stage_chosen_items(kept, rank);
}

fn main(group: u32) {
    let claim = claim_tile(0u);
    let tile = claim.tile;
    if tile > last_tile(claim.len) {
        return;
    }
    let kept = test_tile(tile, claim.len);
    let scanned = scan_workgroup(countOneBits(kept));
    publish(tile, TOTAL, scanned.total);
    stage_kept(tile, claim.len, kept, scanned.before);
    let before = look_back(tile, scanned.total);

    workgroupBarrier();
    for (var at = thread; at < scanned.total; at += WORKGROUP) {
        output[params.output_at + before + at] = staged[at];
    }
    if thread == 0u && tile == last_tile(claim.len) {
        count[params.count_at] = before + scanned.total;
    }
}
