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

struct Seen {
    flag: u32,
    value: Value,
}

fn publish(tile: u32, flag: u32, value: Value) {
    if thread == 0u {
        var pieces = split(value);
        for (var piece = 0u; piece < PIECES; piece++) {
            if !is_withheld(tile, flag, piece) {
                atomicStore(&state[HEADER + tile * TILE_STATE + piece], (flag << FLAG_SHIFT) | pieces[piece]);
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
            let word = atomicLoad(&state[HEADER + tile * TILE_STATE + piece]);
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
