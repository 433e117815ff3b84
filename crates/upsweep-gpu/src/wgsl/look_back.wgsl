// Finds the total of all tiles before this one, without ever waiting on one for long.
//
// Each tile publishes its own total, and later its prefix. A look-back reads WINDOW earlier tiles
// at once, a thread for each, back to the newest prefix. Where a tile has published nothing after
// POLLS reads, the workgroup computes that tile's total from the input, which must still be intact.
// After Smith, Levien and Owens, "Decoupled Fallback" (2025).
//
// Needs, besides the workgroup scan's operator:
//   PIECES, split(value), join(pieces)   a value as at most TILE_STATE words of 29 bits
//   EXACT                                whether regrouping `combine` leaves every bit the same
//   tile_total(tile)                     a full tile's total, combined in its owner's order

// The state needs no clearing step. Each tile has two sides of it, and dispatches take turns with
// them: each publishes on one side, and clears what the last one left on the other.
// In the header: the next tile, with the side in its top bit; and the tiles last used on each side.
const TICKET = 1u;
const USED = 2u;

struct Claim {
    tile: u32,
    len: u32,
    side: u32,
    stale_tiles: u32,
}

var<workgroup> claimed: Claim;

fn state_of(tile: u32, side: u32) -> u32 {
    return HEADER + (2u * tile + side) * TILE_STATE;
}

fn take_ticket() -> Claim {
    let ticket = atomicAdd(&state[TICKET], 1u);
    let header = vec3(atomicLoad(&state[0]), atomicLoad(&state[USED]), atomicLoad(&state[USED + 1u]));
    let tile = ticket & 0x7fffffffu;
    let side = ticket >> 31u;
    if tile + 1u == params.groups {
        atomicStore(&state[TICKET], (1u - side) << 31u);
        atomicStore(&state[USED + side], params.groups);
    }
    let len = select(params.known_length, header.x, params.known_length == LENGTH_IN_STATE);
    return Claim(tile, len, side, select(header.y, header.z, side == 0u));
}

// Every workgroup calls it once, first of all.
fn claim_tile() -> Claim {
    if thread == 0u {
        claimed = take_ticket();
        atomicStore(&attention, 0u);
    }
    let claim = workgroupUniformLoad(&claimed);
    for (var at = claim.tile * WORKGROUP + thread; at < claim.stale_tiles * PIECES; at += params.groups * WORKGROUP) {
        atomicStore(&state[state_of(at / PIECES, 1u - claim.side) + at % PIECES], 0u);
    }
    return claim;
}

struct Seen {
    flag: u32,
    value: Value,
}

fn publish(tile: u32, flag: u32, value: Value) {
    if thread == 0u {
        var pieces = split(value);
        for (var piece = 0u; piece < PIECES; piece++) {
            if !is_withheld(tile, flag, piece) {
                atomicStore(&state[state_of(tile, claimed.side) + piece], (flag << FLAG_SHIFT) | pieces[piece]);
            }
        }
    }
}

fn poll(tile: u32) -> Seen {
    var pieces: array<u32, PIECES>;
    for (var attempt = 0u; attempt < POLLS; attempt++) {
        // Pieces whose flags differ belong to different values, and share no flag bit.
        var flag = TOTAL | PREFIX;
        for (var piece = 0u; piece < PIECES; piece++) {
            let word = atomicLoad(&state[state_of(tile, claimed.side) + piece]);
            flag &= word >> FLAG_SHIFT;
            pieces[piece] = word & PAYLOAD;
        }
        if flag != MISSING {
            return Seen(flag, join(pieces));
        }
    }
    return Seen(MISSING, identity());
}

// This thread's part of the WINDOW tiles before `end`, with the oldest in thread 0. What would come before tile 0
// counts as a prefix of `initial`.
fn poll_window(end: u32, initial: Value) -> Seen {
    var seen = Seen(TOTAL, identity());
    if thread < WINDOW {
        if end + thread >= WINDOW {
            seen = poll(end + thread - WINDOW);
        } else {
            seen = Seen(PREFIX, initial);
        }
    }
    return seen;
}

// The newest tile of a window that has published a prefix, or nothing at all.
struct Newest {
    // One more than its thread, or 0 if every tile has a total.
    after: u32,
    is_stalled: bool,
}

fn find_newest(seen: Seen) -> Newest {
    let bid = (thread + 1u) * 2u + u32(seen.flag == MISSING);
    let highest = highest_bid(select(bid, 0u, seen.flag == TOTAL));
    return Newest(highest / 2u, highest % 2u == 1u);
}

// Computes the total of a stalled tile, for the thread that polled it.
fn fall_back(seen: ptr<function, Seen>, end: u32, newest: Newest) {
    let total = tile_total(end + newest.after - 1u - WINDOW);
    if thread + 1u == newest.after {
        *seen = Seen(TOTAL, total);
    }
}

fn total_in_any_grouping(tile: u32) -> Value {
    var before = identity();
    for (var end = tile; end > 0u; end -= WINDOW) {
        var seen = poll_window(end, identity());
        var newest: Newest;
        loop {
            newest = find_newest(seen);
            if !newest.is_stalled {
                break;
            }
            fall_back(&seen, end, newest);
        }
        before = combine(scan_workgroup(pick(identity(), seen.value, thread + 1u >= newest.after)).total, before);
        if newest.after != 0u || end == WINDOW {
            break;
        }
    }
    return before;
}

// Walks back to a prefix and then adds one tile at a time, left to right. Every prefix is made
// that way, so a float sum has the same bits whichever prefix was found.
//
// The fallback shares the one loop. In a loop of its own, FXC takes half as long again over wide values.
fn total_left_to_right(tile: u32, initial: Value) -> Value {
    var before = identity();
    var seen: Seen;
    var newest = Newest(0u, false);
    var has_prefix = false;
    var end = tile;
    while end <= tile {
        if !newest.is_stalled {
            seen = poll_window(end, initial);
        }
        newest = find_newest(seen);
        has_prefix = has_prefix || (newest.after != 0u && !newest.is_stalled);
        if newest.is_stalled {
            fall_back(&seen, end, newest);
        } else {
            partials[thread] = seen.value;
            workgroupBarrier();
            before = pick(before, identity(), newest.after != 0u);
            for (var at = max(newest.after, 1u) - 1u; has_prefix && at < WINDOW; at++) {
                before = combine(before, partials[at]);
            }
            end = select(end - WINDOW, end + WINDOW, has_prefix);
        }
    }
    return before;
}

// The combination of `initial` and all tiles before this one. All threads call it, after
// `publish(tile, TOTAL, total)`. It is a barrier, except in tile 0.
fn look_back_from(initial: Value, tile: u32, total: Value) -> Value {
    if EXACT {
        let before = total_in_any_grouping(tile);
        publish(tile, PREFIX, combine(before, total));
        return combine(initial, before);
    }
    let before = total_left_to_right(tile, initial);
    publish(tile, PREFIX, combine(before, total));
    return before;
}

fn look_back(tile: u32, total: Value) -> Value {
    return look_back_from(identity(), tile, total);
}
