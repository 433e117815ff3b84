// Finds each key's place in its tile, stably, by one digit.
//
// A team of TEAM threads owns a run of the tile, and has a counter for each digit. Digits are
// counted first, so that the tile's totals can be published early. A counter's high half then holds
// the next place for its digit, and the team takes its keys a row of TEAM at a time, each lane
// setting its own bit in the low half. One read tells a key where the row's equal digits go, and
// which lanes hold them. Nothing depends on the order in which atomics land, nor on the size of a
// subgroup.

const KEYS = TEAMS * TEAM * ITEMS;

// The teams' counters at first, and then the tile in sorted order.
var<workgroup> board: array<atomic<u32>, max(KEYS * ITEM_WORDS, TEAMS * RADIX)>;

// Keys, and later values.
var<private> items: array<Item, ITEMS>;
// Two to a word, to spare registers.
var<private> places: array<u32, (ITEMS + 1u) / 2u>;

fn as_key(item: Item) -> Key {
    return key_from(vec2<u32>(item).x, vec2<u32>(item).y);
}

fn digit_at(shift: u32, key: Key) -> u32 {
    return bits_from(rank_of(key), shift) & params.digit_mask;
}

fn digit_of(key: Key) -> u32 {
    return digit_at(params.shift, key);
}

fn holds_keys() -> bool {
    return TEAMS * TEAM == WORKGROUP || thread < TEAMS * TEAM;
}

// Where in the tile this thread's first key is. The next ones are TEAM apart.
fn first_key() -> u32 {
    return thread / TEAM * TEAM * ITEMS + thread % TEAM;
}

fn counter_of(digit: u32) -> u32 {
    return thread / TEAM * RADIX + digit;
}

fn place_of(item: u32) -> u32 {
    return (places[item / 2u] >> (item % 2u * 16u)) & 0xffffu;
}

fn clear_counters() {
    for (var at = 0u; at < TEAMS * RADIX; at += WORKGROUP) {
        if (TEAMS * RADIX) % WORKGROUP == 0u || at + thread < TEAMS * RADIX {
            atomicStore(&board[at + thread], 0u);
        }
    }
}

// How many keys of the tile have this thread's digit.
fn count_digits() -> u32 {
    if holds_keys() {
        for (var i = 0u; i < ITEMS; i++) {
            atomicAdd(&board[counter_of(digit_of(as_key(items[i])))], 1u);
        }
    }
    workgroupBarrier();
    var total = 0u;
    if thread < RADIX {
        for (var team = 0u; team < TEAMS; team++) {
            total += atomicLoad(&board[team * RADIX + thread]);
        }
    }
    return total;
}

// `digit_start` is where this thread's digit starts in the tile.
fn point_counters_at_places(digit_start: u32) {
    if thread < RADIX {
        var start = digit_start;
        for (var team = 0u; team < TEAMS; team++) {
            let count = atomicLoad(&board[team * RADIX + thread]);
            atomicStore(&board[team * RADIX + thread], start << 16u);
            start += count;
        }
    }
    workgroupBarrier();
}

fn rank_keys(shift: u32) {
    let lane_bit = 1u << (thread % TEAM);
    for (var i = 0u; i < ITEMS; i++) { // unroll
        let counter = counter_of(digit_at(shift, as_key(items[i])));
        // The load below sees every bit that the atomic returns. But where an atomic's result is
        // unused, NVIDIA's compiler first tests whether all lanes share the address, which costs 6%.
        var seen = 0u;
        if holds_keys() {
            seen = atomicOr(&board[counter], lane_bit);
        }
        sync_lanes(TEAM);
        if holds_keys() {
            seen |= atomicLoad(&board[counter]);
        }
        sync_lanes(TEAM);
        let place = (seen >> 16u) + countOneBits(seen & (lane_bit - 1u));
        let is_last_lane = (seen & (0x10000u - 2u * lane_bit)) == 0u;
        if holds_keys() && is_last_lane {
            atomicStore(&board[counter], (place + 1u) << 16u);
        }
        sync_lanes(TEAM);
        places[i / 2u] += place << (i % 2u * 16u);
    }
}

// Puts each item in its place on the board. A second word goes KEYS further on.
fn stage_items(words: u32) {
    workgroupBarrier();
    if holds_keys() {
        for (var i = 0u; i < ITEMS; i++) {
            atomicStore(&board[place_of(i)], vec2<u32>(items[i]).x);
            if words == 2u {
                atomicStore(&board[KEYS + place_of(i)], vec2<u32>(items[i]).y);
            }
        }
    }
}

fn staged(place: u32, words: u32) -> vec2<u32> {
    var item = vec2(atomicLoad(&board[min(place, KEYS - 1u)]));
    if words == 2u {
        item.y = atomicLoad(&board[KEYS + min(place, KEYS - 1u)]);
    }
    return item;
}
