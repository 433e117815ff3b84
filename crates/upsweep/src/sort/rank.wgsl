// Finds each key's place in its tile, stably, by one digit.
//
// A team of TEAM threads owns a run of the tile, and takes it a row of TEAM keys at a time. It has a
// counter for each digit: the high half counts keys so far, and the low half has a bit for each lane
// that holds the digit in this row. One add does both, so one read tells a key how many equal digits
// there are up to this row's end, and how many of them come after it. Nothing depends on the order
// in which atomics land, nor on the size of a subgroup.

const KEYS = TEAMS * TEAM * ITEMS;

// The teams' counters at first, and then the tile in sorted order.
var<workgroup> board: array<atomic<u32>, max(KEYS, TEAMS * RADIX)>;

var<private> items: array<u32, ITEMS>;
// Two to a word, to spare registers.
var<private> places: array<u32, (ITEMS + 1u) / 2u>;

fn digit_of(key: u32) -> u32 {
    return ((order_key(KIND, key) ^ FLIP) >> params.shift) & params.digit_mask;
}

fn holds_keys() -> bool {
    return TEAMS * TEAM == WORKGROUP || thread < TEAMS * TEAM;
}

// Where in the tile this thread's first key is. The next ones are TEAM apart.
fn first_key() -> u32 {
    return thread / TEAM * TEAM * ITEMS + thread % TEAM;
}

fn counter_of(key: u32) -> u32 {
    return thread / TEAM * RADIX + digit_of(key);
}

fn place_of(item: u32) -> u32 {
    return (places[item / 2u] >> (item % 2u * 16u)) & 0xffffu;
}

fn add_to_place(item: u32, amount: u32) {
    places[item / 2u] += amount << (item % 2u * 16u);
}

fn clear_counters() {
    for (var at = 0u; at < TEAMS * RADIX; at += WORKGROUP) {
        if (TEAMS * RADIX) % WORKGROUP == 0u || at + thread < TEAMS * RADIX {
            atomicStore(&board[at + thread], 0u);
        }
    }
}

// Sets each key's place to the number of equal digits before it in its team.
fn rank_within_teams() {
    let lane_bit = 1u << (thread % TEAM);
    for (var i = 0u; i < ITEMS; i++) {
        let counter = counter_of(items[i]);
        if holds_keys() {
            atomicAdd(&board[counter], 0x10000u | lane_bit);
        }
        sync_lanes(TEAM);
        var seen = 0u;
        if holds_keys() {
            seen = atomicLoad(&board[counter]);
        }
        sync_lanes(TEAM);
        if holds_keys() {
            atomicAnd(&board[counter], ~lane_bit);
        }
        // The next row's adds may land before or after that: each lane touches only its own bit.
        add_to_place(i, (seen >> 16u) - countOneBits(seen & (0x10000u - lane_bit)));
    }
}

// How many keys of the tile have this thread's digit.
fn count_own_digit() -> u32 {
    var total = 0u;
    if thread < RADIX {
        for (var team = 0u; team < TEAMS; team++) {
            total += atomicLoad(&board[team * RADIX + thread]) >> 16u;
        }
    }
    return total;
}

// Turns each counter into where its team's keys of that digit start in the tile, and adds that to
// the places. `digit_start` is where this thread's digit starts.
fn rank_within_tile(digit_start: u32) {
    if thread < RADIX {
        var start = digit_start;
        for (var team = 0u; team < TEAMS; team++) {
            let count = atomicLoad(&board[team * RADIX + thread]) >> 16u;
            atomicStore(&board[team * RADIX + thread], start);
            start += count;
        }
    }
    workgroupBarrier();
    if holds_keys() {
        for (var i = 0u; i < ITEMS; i++) {
            add_to_place(i, atomicLoad(&board[counter_of(items[i])]));
        }
    }
}

// Puts each item in its place on the board.
fn stage_items() {
    workgroupBarrier();
    if holds_keys() {
        for (var i = 0u; i < ITEMS; i++) {
            atomicStore(&board[place_of(i)], items[i]);
        }
    }
}
