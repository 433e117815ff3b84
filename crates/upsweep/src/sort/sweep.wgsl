// One sweep of the sort, by one digit. One workgroup sorts one tile in workgroup memory, and writes
// the keys of each digit after those of all earlier tiles. Thread d looks after digit d.
// After Adinets and Merrill, "Onesweep" (2022).

// A digit's count in this tile, and in the whole input.
alias Value = vec2<u32>;

fn identity() -> Value {
    return Value();
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier + later;
}

// The digits of the keys that this thread wrote, four to a word, for the values to follow.
var<private> written_digits: array<u32, (ITEMS + 3u) / 4u>;

fn fetch(of_values: bool, index: u32) -> u32 {
    if of_values {
        return values[params.values_at + index];
    }
    return keys[params.keys_at + index];
}

// `count` is the number of real keys in the tile.
fn load_items(of_values: bool, tile: u32, count: u32) {
    let start = tile * KEYS + first_key();
    if !holds_keys() {
        return;
    }
    if of_values && params.make_indices != 0u {
        for (var i = 0u; i < ITEMS; i++) {
            items[i] = start + i * TEAM;
        }
    } else if count == KEYS {
        for (var i = 0u; i < ITEMS; i++) {
            items[i] = fetch(of_values, start + i * TEAM);
        }
    } else {
        for (var i = 0u; i < ITEMS; i++) {
            let last = tile * KEYS + count - 1u;
            items[i] = select(params.padding, fetch(of_values, min(start + i * TEAM, last)), start + i * TEAM <= last);
        }
    }
}

fn store_keys(count: u32) {
    for (var i = 0u; i < ITEMS; i++) {
        let place = i * WORKGROUP + thread;
        if place < count {
            let key = atomicLoad(&board[place]);
            let digit = digit_of(key);
            sorted_keys[params.sorted_keys_at + atomicLoad(&per_digit[digit]) + place] = key;
            written_digits[i / 4u] |= digit << (i % 4u * 8u);
        }
    }
}

fn store_values(count: u32) {
    for (var i = 0u; i < ITEMS; i++) {
        let place = i * WORKGROUP + thread;
        if place < count {
            let digit = (written_digits[i / 4u] >> (i % 4u * 8u)) & 0xffu;
            sorted_values[params.sorted_values_at + atomicLoad(&per_digit[digit]) + place] = atomicLoad(&board[place]);
        }
    }
}

fn main(group: u32) {
    clear_counters();
    let claim = claim_tile(params.sweep);
    let tile = claim.tile;
    if tile * KEYS >= claim.len {
        return;
    }
    let count = min(claim.len - tile * KEYS, KEYS);
    load_items(false, tile, count);
    let in_input = select(0u, atomicLoad(&state[HEADER + params.sweep * RADIX + thread % RADIX]), thread < RADIX);

    rank_within_teams();
    workgroupBarrier();
    let in_tile = count_own_digit();
    publish(tile, TOTAL, in_tile);
    let starts = scan_workgroup(Value(in_tile, in_input)).before;
    rank_within_tile(starts.x);
    stage_items();
    if WITH_VALUES {
        // They arrive during the look-back.
        load_items(true, tile, count);
    }

    let before = look_back(tile, in_tile);
    if thread < RADIX {
        atomicStore(&per_digit[thread], starts.y + before - starts.x);
    }
    workgroupBarrier();
    store_keys(count);
    if WITH_VALUES {
        stage_items();
        workgroupBarrier();
        store_values(count);
    }
}
