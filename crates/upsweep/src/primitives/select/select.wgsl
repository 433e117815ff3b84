// One workgroup tests one tile, packs what it keeps, and writes that after all that the tiles before
// it kept.

// Room for a whole tile would halve the workgroups that run at once.
var<workgroup> staged: array<u32, 2u * 4u * WORKGROUP>;

fn are_in_span(kind: u32, quad: vec4<u32>) -> vec4<bool> {
    return vec4(is_in_span(kind, quad.x), is_in_span(kind, quad.y), is_in_span(kind, quad.z), is_in_span(kind, quad.w));
}

fn test_items(kind: u32) -> u32 {
    var bits = 0u;
    for (var row = 0u; row < ROWS; row++) {
        bits |= quad_bits(row, are_in_span(kind, items[row]));
    }
    return bits;
}

fn test_apart(tile: u32, len: u32) -> u32 {
    var bits = 0u;
    for (var row = 0u; row < ROWS && first_item(tile, row) < len; row++) {
        let at = min(first_item(tile, row) + vec4(0u, 1u, 2u, 3u), vec4(len - 1u));
        let quad = vec4(fetch_tested(at.x), fetch_tested(at.y), fetch_tested(at.z), fetch_tested(at.w));
        bits |= quad_bits(row, are_in_span(params.kind, quad));
    }
    return bits;
}

// Loads the tile, and gives a bit for each item of this thread's stretch that is kept.
fn test_tile(tile: u32, len: u32) -> u32 {
    var bits = 0u;
    if params.apart != 0u {
        bits = test_apart(tile, len);
    }
    if params.apart == 0u || params.indices == 0u {
        load_tile(tile, len, 0u);
    }
    if params.apart == 0u && params.kind == FLOAT {
        bits = test_items(FLOAT);
    } else if params.apart == 0u {
        bits = test_items(select(UNSIGNED, SIGNED, params.kind == SIGNED));
    }
    return trade_choices(tile, len, select(bits, ~bits, params.inverted != 0u));
}

fn tile_total(tile: u32) -> Value {
    var kept = 0u;
    for (var at = tile * TILE + thread; at < (tile + 1u) * TILE; at += WORKGROUP) {
        var word: u32;
        if params.apart == 0u {
            word = fetch(at);
        } else {
            word = fetch_tested(at);
        }
        kept += u32(is_in_span(params.kind, word)) ^ params.inverted;
    }
    return scan_workgroup(kept).total;
}

fn kept_before(chosen: Chosen) -> u32 {
    return chosen.before_stretch + countOneBits(chosen.earlier);
}

fn stage_row(row: u32, first_slot: u32) {
    let chosen = chosen_at(quad_in(row));
    var slot = kept_before(chosen) - first_slot;
    for (var word = 0u; word < 4u; word++) {
        if (chosen.own & (1u << word)) != 0u {
            staged[slot] = items[row][word];
            slot++;
        }
    }
}

// Packs the kept items together a band of two rows at a time, for neighbouring threads to write.
fn store_kept(before: u32, total: u32) {
    var done = 0u;
    for (var band = 0u; band < BANDS; band++) { // unroll
        stage_row(2u * band, done);
        if 2u * band + 1u < ROWS {
            stage_row(2u * band + 1u, done);
        }
        var end = total;
        if band + 1u < BANDS {
            end = kept_before(chosen_at((band + 1u) * 2u * WORKGROUP));
        }
        workgroupBarrier();
        for (var at = thread; at < end - done; at += WORKGROUP) {
            output[params.output_at + before + done + at] = staged[at];
        }
        workgroupBarrier();
        done = end;
    }
}

fn replace_items_by_indices(tile: u32) {
    for (var row = 0u; row < ROWS; row++) {
        items[row] = first_item(tile, row) + vec4(0u, 1u, 2u, 3u);
    }
}

fn main(group: u32) {
    let claim = claim_tile();
    let tile = claim.tile;
    if tile > last_tile(claim.len) {
        return;
    }
    let kept = test_tile(tile, claim.len);
    let scanned = scan_workgroup(countOneBits(kept));
    publish(tile, TOTAL, scanned.total);
    share_stretch(kept, scanned.before);
    let before = look_back(tile, scanned.total);

    workgroupBarrier();
    if params.indices != 0u {
        replace_items_by_indices(tile);
    }
    store_kept(before, scanned.total);
    if thread == 0u && tile == last_tile(claim.len) {
        count[params.count_at] = before + scanned.total;
    }
}
