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

// What this thread holds of the window; the identity if it holds nothing that counts.
var<private> held: Value;

// Reads the WINDOW tiles before `end` into `held`, oldest in thread 0, dropping any before the
// newest prefix. Returns one more than that prefix's thread, or 0 if there is no prefix.
fn read_window(end: u32) -> u32 {
    var seen = Seen(TOTAL, identity());
    if thread < WINDOW {
        if end + thread >= WINDOW {
            seen = poll(end + thread - WINDOW);
        } else {
            seen.flag = PREFIX;
        }
    }
    var newest = 0u;
    loop {
        let bid = (thread + 1u) * 2u + u32(seen.flag == MISSING);
        newest = highest_bid(select(bid, 0u, seen.flag == TOTAL));
        if newest % 2u == 0u {
            break;
        }
        let stalled = newest / 2u - 1u;
        let total = tile_total(end + stalled - WINDOW);
        if thread == stalled {
            seen = Seen(TOTAL, total);
        }
    }
    held = select(identity(), seen.value, thread + 1u >= newest / 2u);
    return newest / 2u;
}

fn total_in_any_grouping(tile: u32) -> Value {
    var before = identity();
    for (var end = tile; end > 0u; end -= WINDOW) {
        let anchor = read_window(end);
        before = combine(scan_workgroup(held).total, before);
        if anchor != 0u || end == WINDOW {
            break;
        }
    }
    return before;
}

// Walks back to a prefix and then adds one tile at a time, left to right. Every prefix is made
// that way, so a float sum has the same bits whichever prefix was found.
fn total_left_to_right(tile: u32) -> Value {
    var before = identity();
    var anchored = false;
    var end = tile;
    while end <= tile {
        let anchor = read_window(end);
        partials[thread] = held;
        workgroupBarrier();
        anchored = anchored || anchor != 0u;
        if !anchored {
            end -= WINDOW;
            continue;
        }
        before = select(before, identity(), anchor != 0u);
        for (var at = max(anchor, 1u) - 1u; at < WINDOW; at++) {
            before = combine(before, partials[at]);
        }
        end += WINDOW;
    }
    return before;
}

// All threads call it, after `publish(tile, TOTAL, total)`. It is a barrier, except in tile 0.
fn look_back(tile: u32, total: Value) -> Value {
    var before: Value;
    if EXACT {
        before = total_in_any_grouping(tile);
    } else {
        before = total_left_to_right(tile);
    }
    publish(tile, PREFIX, combine(before, total));
    return before;
}
