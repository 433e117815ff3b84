// The look-back of a sweep, which finds how many keys with each digit lie in earlier tiles.
//
// It is RADIX independent look-backs, one for each thread, where `block/look_back.wesl` has the whole workgroup follow
// one value. As one value, a tile's counts would be 256 words that every polling thread had to read and hold. The
// status words and the fallback are the same: where a tile has published nothing after POLLS reads, the workgroup
// counts that tile's digits itself, with the kernel's `recount_tile(tile)`.
//
// After a header with each sweep's counter of tiles, `tile_state` holds the counts of the whole input for every sweep,
// and then RADIX status words for each tile. One dispatch clears it before the sort.

import upsweep_gpu::block::radix_rank::RADIX;
import upsweep_gpu::block::thread::thread;
import upsweep_gpu::block::tile_state::{
    AGGREGATE, FLAG_SHIFT, HEADER_WORDS, INVALID, PAYLOAD, POLLS, PREFIX, WINDOW, is_withheld, running_max,
    workgroup_max,
};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::input_length;
import package::elements::keys::KEY_WORDS;
import kernel::{recount_tile, tile_state};

// The most sweeps that a key can need.
const MAX_SWEEPS = 4u * KEY_WORDS;

struct SweepTile {
    tile: u32,
    // The length of the whole input.
    len: u32,
}

var<workgroup> claimed: SweepTile;

// Takes the next tile from this sweep's counter, so that every earlier tile has at least been started.
fn claim_sweep_tile() -> SweepTile {
    if thread == 0u {
        claimed = SweepTile(atomicAdd(&tile_state[params.sweep], 1u), input_length());
        atomicStore(&running_max, 0u);
    }
    return workgroupUniformLoad(&claimed);
}

// How many keys of the whole input have this thread's digit.
fn input_count() -> u32 {
    return select(0u, atomicLoad(&tile_state[HEADER_WORDS + params.sweep * RADIX + thread % RADIX]), thread < RADIX);
}

fn status_of(tile: u32) -> u32 {
    return HEADER_WORDS + (MAX_SWEEPS + tile) * RADIX + thread;
}

// Sweeps take turns with three pairs of flags. What the sweep before left behind then reads as invalid, so the state
// needs no clearing in between.
fn flag_in_this_sweep(flag: u32) -> u32 {
    return flag + params.sweep % 3u * 2u;
}

fn publish_count(tile: u32, flag: u32, count: u32) {
    if thread < RADIX && !is_withheld(tile, flag, thread) {
        atomicStore(&tile_state[status_of(tile)], (flag_in_this_sweep(flag) << FLAG_SHIFT) | (count & PAYLOAD));
    }
}

struct Walk {
    // The tiles before this one are still to be added.
    end: u32,
    sum: u32,
}

// Adds earlier tiles, WINDOW at a time, until it meets a prefix or has been held up POLLS times.
fn walk_back(start: Walk) -> Walk {
    var walk = start;
    var failures = 0u;
    while walk.end > 0u && failures < POLLS {
        var words: array<u32, WINDOW>;
        for (var back = 0u; back < WINDOW; back++) {
            words[back] = atomicLoad(&tile_state[status_of(max(walk.end, back + 1u) - back - 1u)]);
        }
        var ready = true;
        for (var back = 0u; back < WINDOW; back++) {
            let flag = (words[back] >> FLAG_SHIFT) - flag_in_this_sweep(INVALID);
            ready = ready && walk.end > 0u && (flag == AGGREGATE || flag == PREFIX);
            if ready {
                walk = Walk(select(walk.end - 1u, 0u, flag == PREFIX), walk.sum + (words[back] & PAYLOAD));
            }
        }
        failures += u32(!ready);
    }
    return walk;
}

// Returns how many keys of earlier tiles have this thread's digit. Every thread must call it, after publishing its
// `count` as an AGGREGATE. It is a workgroup barrier.
fn look_back_digits(tile: u32, count: u32) -> u32 {
    var walk = Walk(select(0u, tile, thread < RADIX), 0u);
    loop {
        walk = walk_back(walk);
        if walk.end == 0u {
            publish_count(tile, PREFIX, walk.sum + count);
        }
        let stalled_end = workgroup_max(walk.end);
        if stalled_end == 0u {
            break;
        }
        let missing = recount_tile(stalled_end - 1u);
        if walk.end == stalled_end {
            walk = Walk(walk.end - 1u, walk.sum + missing);
        }
    }
    return walk.sum;
}
