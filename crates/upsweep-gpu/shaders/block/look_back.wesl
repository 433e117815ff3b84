// Finds the combination of all tiles before this one, in the same pass, without ever waiting long for one of them.
//
// Each tile publishes its aggregate as soon as it has it, and later its inclusive prefix. A look-back reads WINDOW
// earlier tiles at once, a thread for each, until it meets a prefix. That is Merrill and Garland's "Single-pass
// Parallel Prefix Scan with Decoupled Look-back" (2016). Some GPUs never run a stalled workgroup while another one
// spins, so after POLLS reads this workgroup computes the missing aggregate from the input, which must still be intact.
// That is Smith, Levien and Owens's "Decoupled Fallback" (2025).
//
// A kernel calls `claim_tile`, `publish_aggregate` and `look_back`, once each and in that order. Besides the operator
// that `scan.wesl` describes, it supplies:
//
//   tile_state                 its binding of the state, an `array<atomic<u32>>` that starts as zeros
//   tile_aggregate(tile)       the aggregate of a full tile, which all threads compute together
//   STATUS_WORDS               how many words of 29 bits a value takes
//   to_status, from_status     a value as that many words, and back
//   EXACT                      whether regrouping `combine` leaves every bit the same. If it does not, the fallback
//                              must group as the tile's owner does, and results then do not depend on timing

import package::block::entry::workgroup_count;
import package::block::reduce::block_reduce;
import package::block::scan::{select_value, temp_storage};
import package::block::thread::{WORKGROUP, thread};
import package::block::tile_state::{
    AGGREGATE, FLAG_SHIFT, HEADER_WORDS, INVALID, PAYLOAD, POLLS, PREFIX, STORED_GROUPS, STORED_LENGTH, WINDOW,
    is_withheld, running_max, workgroup_max,
};
import kernel::{EXACT, STATUS_WORDS, Value, combine, from_status, identity, tile_aggregate, tile_state, to_status};

// A tile's status words start at a multiple of this. Where tiles shared 32 bytes, polls of one held up the writes of
// another, and a scan on an H200 took a quarter longer.
const STATUS_ALIGNMENT = 8u;
const STATUS_STRIDE = (STATUS_WORDS + STATUS_ALIGNMENT - 1u) / STATUS_ALIGNMENT * STATUS_ALIGNMENT;

// The state is double-buffered, so that no dispatch is needed to clear it. Each dispatch publishes in one half, and
// clears what the dispatch before it left in the other. This word of the header has the next tile to hand out, and the
// half in use in its top bit.
const NEXT_TILE = 1u;
// This word and the next say how many tiles last used each half.
const TILES_USED = 2u;

struct Claim {
    tile: u32,
    stored_length: u32,
    // How many workgroups claim a tile in this dispatch.
    groups: u32,
    half: u32,
    stale_tiles: u32,
}

var<workgroup> claimed: Claim;

fn status_of(tile: u32, half: u32) -> u32 {
    return HEADER_WORDS + (2u * tile + half) * STATUS_STRIDE;
}

// The workgroup that takes the last tile prepares the header for the next dispatch.
fn take_next_tile(groups_are_stored: bool) -> Claim {
    let next = atomicAdd(&tile_state[NEXT_TILE], 1u);
    let length = atomicLoad(&tile_state[STORED_LENGTH]);
    let groups = select(workgroup_count(), atomicLoad(&tile_state[STORED_GROUPS]), groups_are_stored);
    let used = vec2(atomicLoad(&tile_state[TILES_USED]), atomicLoad(&tile_state[TILES_USED + 1u]));
    let tile = next & 0x7fffffffu;
    let half = next >> 31u;
    if tile + 1u == groups {
        atomicStore(&tile_state[NEXT_TILE], (1u - half) << 31u);
        atomicStore(&tile_state[TILES_USED + half], groups);
    }
    return Claim(tile, length, groups, half, select(used.x, used.y, half == 0u));
}

fn claim(groups_are_stored: bool) -> Claim {
    if thread == 0u {
        claimed = take_next_tile(groups_are_stored);
        atomicStore(&running_max, 0u);
    }
    let own = workgroupUniformLoad(&claimed);
    let stride = own.groups * WORKGROUP;
    for (var at = own.tile * WORKGROUP + thread; at < own.stale_tiles * STATUS_WORDS; at += stride) {
        atomicStore(&tile_state[status_of(at / STATUS_WORDS, 1u - own.half) + at % STATUS_WORDS], 0u);
    }
    return own;
}

// Takes the next tile from a global counter. Workgroups may start in any order, so using the workgroup's index would
// let a tile wait for one that has not begun. Every workgroup of the dispatch must call this once, from uniform control
// flow.
fn claim_tile() -> u32 {
    return claim(false).tile;
}

// Lets later tiles go on. The sooner it is called, the less they wait.
fn publish_aggregate(tile: u32, aggregate: Value) {
    publish(tile, AGGREGATE, aggregate);
}

// Returns the combination of all tiles before this one, and publishes this tile's prefix. Every thread must call it,
// from uniform control flow. It is a workgroup barrier, except in tile 0.
fn look_back(tile: u32, aggregate: Value) -> Value {
    return look_back_from(identity(), tile, aggregate);
}

// The same, where `initial` comes before the first tile.
fn look_back_from(initial: Value, tile: u32, aggregate: Value) -> Value {
    if EXACT {
        let prefix = prefix_in_any_grouping(tile);
        publish(tile, PREFIX, combine(prefix, aggregate));
        return combine(initial, prefix);
    }
    let prefix = prefix_left_to_right(tile, initial);
    publish(tile, PREFIX, combine(prefix, aggregate));
    return prefix;
}

struct Status {
    flag: u32,
    value: Value,
}

fn publish(tile: u32, flag: u32, value: Value) {
    if thread == 0u {
        var words = to_status(value);
        for (var word = 0u; word < STATUS_WORDS; word++) {
            if !is_withheld(tile, flag, word) {
                atomicStore(&tile_state[status_of(tile, claimed.half) + word], (flag << FLAG_SHIFT) | words[word]);
            }
        }
    }
}

fn poll(tile: u32) -> Status {
    var words: array<u32, STATUS_WORDS>;
    for (var attempt = 0u; attempt < POLLS; attempt++) {
        // Words with different flags belong to different values. The flags share no bit, so such a mix reads as
        // INVALID.
        var flag = AGGREGATE | PREFIX;
        for (var word = 0u; word < STATUS_WORDS; word++) {
            let flagged = atomicLoad(&tile_state[status_of(tile, claimed.half) + word]);
            flag &= flagged >> FLAG_SHIFT;
            words[word] = flagged & PAYLOAD;
        }
        if flag != INVALID {
            return Status(flag, from_status(words));
        }
    }
    return Status(INVALID, identity());
}

// Reads the WINDOW tiles before `end`, with the oldest in thread 0. A tile that would come before the first one counts
// as having the prefix `initial`.
fn poll_window(end: u32, initial: Value) -> Status {
    var status = Status(AGGREGATE, identity());
    if thread < WINDOW {
        if end + thread >= WINDOW {
            status = poll(end + thread - WINDOW);
        } else {
            status = Status(PREFIX, initial);
        }
    }
    return status;
}

// The newest tile of a window that has published either a prefix or nothing at all. Older tiles do not matter yet.
struct Newest {
    // One more than the thread that polled it, or 0 if every tile has an aggregate.
    after: u32,
    is_stalled: bool,
}

fn find_newest(status: Status) -> Newest {
    let own = (thread + 1u) * 2u + u32(status.flag == INVALID);
    let largest = workgroup_max(select(own, 0u, status.flag == AGGREGATE));
    return Newest(largest / 2u, largest % 2u == 1u);
}

// Computes the aggregate of a stalled tile, and gives it to the thread that polled that tile.
fn fall_back(status: ptr<function, Status>, end: u32, newest: Newest) {
    let aggregate = tile_aggregate(end + newest.after - 1u - WINDOW);
    if thread + 1u == newest.after {
        *status = Status(AGGREGATE, aggregate);
    }
}

fn prefix_in_any_grouping(tile: u32) -> Value {
    var prefix = identity();
    for (var end = tile; end > 0u; end -= WINDOW) {
        var status = poll_window(end, identity());
        var newest: Newest;
        loop {
            newest = find_newest(status);
            if !newest.is_stalled {
                break;
            }
            fall_back(&status, end, newest);
        }
        prefix = combine(block_reduce(select_value(identity(), status.value, thread + 1u >= newest.after)), prefix);
        if newest.after != 0u || end == WINDOW {
            break;
        }
    }
    return prefix;
}

// Walks back to a published prefix, and then forwards again, adding one tile at a time. Every prefix is made that way,
// so a float sum has the same bits whichever prefix was found.
//
// The fallback shares the one loop. In a loop of its own, FXC takes half as long again over wide values.
fn prefix_left_to_right(tile: u32, initial: Value) -> Value {
    var prefix = identity();
    var status: Status;
    var newest = Newest(0u, false);
    var has_prefix = false;
    var end = tile;
    while end <= tile {
        if !newest.is_stalled {
            status = poll_window(end, initial);
        }
        newest = find_newest(status);
        has_prefix = has_prefix || (newest.after != 0u && !newest.is_stalled);
        if newest.is_stalled {
            fall_back(&status, end, newest);
        } else {
            temp_storage[thread] = status.value;
            workgroupBarrier();
            prefix = select_value(prefix, identity(), newest.after != 0u);
            for (var at = max(newest.after, 1u) - 1u; has_prefix && at < WINDOW; at++) {
                prefix = combine(prefix, temp_storage[at]);
            }
            end = select(end - WINDOW, end + WINDOW, has_prefix);
        }
    }
    return prefix;
}
