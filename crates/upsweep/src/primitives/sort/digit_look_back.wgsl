// The look-back of a sweep: each of RADIX threads finds how many keys with its digit lie in earlier
// tiles, reading WINDOW of them at once. Where a tile has published nothing after POLLS reads, the
// workgroup counts that tile's digits itself.

// Counts for a stalled tile during the look-back; afterwards, what to add to a place in the tile to
// get a place in the output.
var<workgroup> per_digit: array<atomic<u32>, RADIX>;

struct Claim {
    tile: u32,
    len: u32,
}

var<workgroup> claimed: Claim;

// The header has a counter for each sweep.
fn claim_tile(sweep: u32) -> Claim {
    if thread == 0u {
        claimed = Claim(atomicAdd(&state[1u + sweep], 1u), atomicLoad(&state[0]));
        atomicStore(&attention, 0u);
    }
    return workgroupUniformLoad(&claimed);
}

fn state_of(tile: u32) -> u32 {
    return HEADER + (DIGITS + tile) * RADIX + thread;
}

// Sweeps take turns with three pairs of flags. What the last one left behind then reads as missing,
// so the state needs no clearing in between.
fn flag_in_this_sweep(flag: u32) -> u32 {
    return flag + params.sweep % 3u * 2u;
}

fn publish(tile: u32, flag: u32, count: u32) {
    if thread < RADIX && !is_withheld(tile, flag, thread) {
        atomicStore(&state[state_of(tile)], (flag_in_this_sweep(flag) << FLAG_SHIFT) | (count & PAYLOAD));
    }
}

struct Walk {
    // The tiles before this one are still to be added.
    end: u32,
    sum: u32,
}

// Adds earlier tiles until it meets a prefix, or has been held up POLLS times.
fn walk_back(start: Walk) -> Walk {
    var walk = start;
    var failures = 0u;
    while walk.end > 0u && failures < POLLS {
        var words: array<u32, WINDOW>;
        for (var back = 0u; back < WINDOW; back++) {
            words[back] = atomicLoad(&state[state_of(max(walk.end, back + 1u) - back - 1u)]);
        }
        var ready = true;
        for (var back = 0u; back < WINDOW; back++) {
            let flag = (words[back] >> FLAG_SHIFT) - flag_in_this_sweep(MISSING);
            ready = ready && walk.end > 0u && (flag == TOTAL || flag == PREFIX);
            if ready {
                walk = Walk(select(walk.end - 1u, 0u, flag == PREFIX), walk.sum + (words[back] & PAYLOAD));
            }
        }
        failures += u32(!ready);
    }
    return walk;
}

// How many keys of a full tile have this thread's digit.
fn recount(tile: u32) -> u32 {
    if thread < RADIX {
        atomicStore(&per_digit[thread], 0u);
    }
    workgroupBarrier();
    for (var at = tile * KEYS + thread; at < (tile + 1u) * KEYS; at += WORKGROUP) {
        atomicAdd(&per_digit[digit_of(keys[params.keys_at + at])], 1u);
    }
    workgroupBarrier();
    return atomicLoad(&per_digit[thread % RADIX]);
}

// All threads call it, after `publish(tile, TOTAL, count)`. It is a barrier.
fn look_back(tile: u32, count: u32) -> u32 {
    var walk = Walk(select(0u, tile, thread < RADIX), 0u);
    loop {
        walk = walk_back(walk);
        if walk.end == 0u {
            publish(tile, PREFIX, walk.sum + count);
        }
        let stalled_end = highest_bid(walk.end);
        if stalled_end == 0u {
            break;
        }
        let missing = recount(stalled_end - 1u);
        if walk.end == stalled_end {
            walk = Walk(walk.end - 1u, walk.sum + missing);
        }
    }
    return walk.sum;
}
