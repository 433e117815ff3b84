// One workgroup tests one tile of elements of any size, lists the kept ones and then the rest, and copies them a
// word to a thread. `select.wgsl` is faster for plain words.
//
// Needs `open_test()`, `is_kept(index)` and `input_word(at)`.

var<workgroup> listed: array<u32, TILE>;

fn kept_bits(tile: u32, len: u32) -> u32 {
    var bits = 0u;
    for (var item = 0u; item < ITEMS; item++) {
        let index = tile * TILE + thread * ITEMS + item;
        if index < len {
            bits |= u32(is_kept(index)) << item;
        }
    }
    return bits;
}

fn tile_total(tile: u32) -> Value {
    return scan_workgroup(countOneBits(kept_bits(tile, 0xffffffffu))).total;
}

fn list_items(tile: u32, bits: u32, scanned: Scanned) {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let place = thread * ITEMS + item;
        let kept = scanned.before + countOneBits(bits & ((1u << item) - 1u));
        listed[select(scanned.total + place - kept, kept, (bits & (1u << item)) != 0u)] = tile * TILE + place;
    }
}

fn listed_word(at: u32) -> u32 {
    return input_word(listed[at / WORDS] * WORDS + at % WORDS);
}

fn main(group: u32) {
    let claim = claim_tile();
    let tile = claim.tile;
    let last_tile = (max(claim.len, 1u) - 1u) / TILE;
    if tile > last_tile {
        return;
    }
    open_test();
    let bits = kept_bits(tile, claim.len);
    let scanned = scan_workgroup(countOneBits(bits));
    publish(tile, TOTAL, scanned.total);
    list_items(tile, bits, scanned);
    let before = look_back(tile, scanned.total);
    workgroupBarrier();

    let kept_words = scanned.total * WORDS;
    for (var at = thread; at < select(kept_words, scanned.total, params.indices != 0u); at += WORKGROUP) {
        if params.indices != 0u {
            output[params.output_at + before + at] = listed[at];
        } else {
            output[params.output_at + before * WORDS + at] = listed_word(at);
        }
    }
    for (var at = kept_words + thread; at < params.partitions * min(claim.len - tile * TILE, TILE) * WORDS; at += WORKGROUP) {
        rest[params.rest_at + (tile * TILE - before) * WORDS + at - kept_words] = listed_word(at);
    }
    if thread == 0u && tile == last_tile {
        count[params.count_at] = before + scanned.total;
    }
}
