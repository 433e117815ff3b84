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

fn fetch(of_values: bool, index: u32) -> Item {
    if of_values {
        return Item(values[params.values_at + index]);
    }
    return Item(keys[params.keys_at + index]);
}

// `count` is the number of real keys in the tile.
fn load_items(of_values: bool, tile: u32, count: u32) {
    let start = tile * KEYS + first_key();
    if !holds_keys() {
        return;
    }
    if of_values && params.make_indices != 0u {
        for (var i = 0u; i < ITEMS; i++) {
            items[i] = Item(start + i * TEAM);
        }
    } else if count == KEYS {
        for (var i = 0u; i < ITEMS; i++) {
            items[i] = fetch(of_values, start + i * TEAM);
        }
    } else {
        for (var i = 0u; i < ITEMS; i++) {
            let last = tile * KEYS + count - 1u;
            items[i] = select(Item(key_from(params.padding, params.padding_high)), fetch(of_values, min(start + i * TEAM, last)), start + i * TEAM <= last);
        }
    }
}

// Whether this thread's place in a row of the board holds a real key.
fn is_filled(row: u32, count: u32) -> bool {
    return row + WORKGROUP <= count || row + thread < count;
}

fn store_keys(count: u32) {
    let start = params.sorted_keys_at + thread;
    for (var i = 0u; i < ITEMS; i++) {
        let row = i * WORKGROUP;
        if row < KEYS {
            let words = staged(row + thread, KEY_WORDS);
            let key = key_from(words.x, words.y);
            let digit = digit_of(key);
            let place = atomicLoad(&per_digit[digit]) + start + row;
            if is_filled(row, count) {
                sorted_keys[place] = key;
            }
            written_digits[i / 4u] |= digit << (i % 4u * 8u);
        }
    }
}

fn store_values(count: u32) {
    let start = params.sorted_values_at + thread;
    for (var i = 0u; i < ITEMS; i++) {
        let row = i * WORKGROUP;
        if row < KEYS {
            let value = payload_from(staged(row + thread, VALUE_WORDS));
            let digit = (written_digits[i / 4u] >> (i % 4u * 8u)) & 0xffu;
            let place = atomicLoad(&per_digit[digit]) + start + row;
            if is_filled(row, count) {
                sorted_values[place] = value;
            }
        }
    }
}

fn store_tile(tile: u32, count: u32) {
    // The values load while the keys are stored, which is 4% faster.
    if WITH_VALUES {
        load_items(true, tile, count);
    }
    store_keys(count);
    if WITH_VALUES {
        stage_items(VALUE_WORDS);
        workgroupBarrier();
        store_values(count);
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

    let in_tile = count_digits();
    publish(tile, TOTAL, in_tile);
    let starts = scan_workgroup(Value(in_tile, in_input)).before;
    point_counters_at_places(starts.x);
    // The second term is 0. It keeps the compiler from holding each key's digit in a register.
    rank_keys(params.shift + (starts.y >> 31u));
    stage_items(KEY_WORDS);

    let before = look_back(tile, in_tile);
    if thread < RADIX {
        atomicStore(&per_digit[thread], starts.y + before - starts.x);
    }
    workgroupBarrier();
    // A copy without tests for whole tiles is 11% faster.
    if count == KEYS {
        store_tile(tile, KEYS);
    } else {
        store_tile(tile, count);
    }
}
