// Ranks the items of a tile by one digit, stably, as CUB's `BlockRadixRank` does. An item's rank is its place once the
// tile is sorted by that digit.
//
// The items are in a warp-striped arrangement: a logical warp of 16 threads owns a run of the tile, and its lanes hold
// neighbouring items. Each warp has a counter for every digit, and thread d looks after the counters of digit d.
//
// 1. Every item adds 1 to its counter. The tile's totals are then known, so a kernel can publish them early.
// 2. A scan of the counts puts the rank of the warp's first item with that digit in each counter's high half.
// 3. The warp takes its items a row at a time. Each lane sets its own bit in the low half of its digit's counter, and
//    one read then tells it where the row's items with that digit go, and which lower lanes hold them.
//
// Nothing depends on the order in which atomics land, nor on the size of a subgroup. `block_rank` does all three. The
// sort calls the steps itself, to do other work between them.

import package::block::thread::{ITEMS, WORKGROUP, thread};
import package::block::warp::warp_barrier;

// The bits of a digit. RADIX must not exceed WORKGROUP.
const RADIX_BITS: u32 = constants::RADIX_BITS;
const RADIX = 1u << RADIX_BITS;

// A counter has 16 bits for lanes, beside 16 for a rank.
const WARP = 16u;
// The warps that hold items. Where workgroup memory is too small for all, the last threads hold none.
const WARPS: u32 = constants::WARPS;
const RANKED_ITEMS = WARPS * WARP * ITEMS;

// The words of `exchange` for each item.
const EXCHANGE_WORDS: u32 = constants::EXCHANGE_WORDS;

// It holds the counters while items are ranked. Afterwards the kernel moves the items to their ranks through it.
var<workgroup> exchange: array<atomic<u32>, max(RANKED_ITEMS * EXCHANGE_WORDS, WARPS * RADIX)>;
var<workgroup> digit_totals: array<u32, RADIX>;
// The same for each run of 16 digits.
var<workgroup> run_totals: array<atomic<u32>, (RADIX + 15u) / 16u>;

// Where in the tile one of this thread's ITEMS items lies.
fn warp_striped_index(item: u32) -> u32 {
    return thread / WARP * WARP * ITEMS + thread % WARP + item * WARP;
}

// Returns the rank of each of this thread's items, given their digits, which must be below RADIX. Every thread must
// call it, from uniform control flow. It is a workgroup barrier.
fn block_rank(digits: array<u32, ITEMS>) -> array<u32, ITEMS> {
    workgroupBarrier();
    clear_digit_counters();
    if thread * 16u < RADIX {
        atomicStore(&run_totals[thread], 0u);
    }
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        count_digit(digits[item]);
    }
    workgroupBarrier();
    if thread < RADIX {
        let total = digit_total();
        digit_totals[thread] = total;
        atomicAdd(&run_totals[thread / 16u], total);
    }
    workgroupBarrier();
    set_digit_start(items_below(select(0u, thread, thread < RADIX)));

    var ranks: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        ranks[item] = rank_digit(digits[item]);
    }
    return ranks;
}

// How many items have a lower digit. It is not a block scan, so that the kernel's operator need not be a sum.
fn items_below(digit: u32) -> u32 {
    var below = 0u;
    for (var run = 0u; run < digit / 16u; run++) {
        below += atomicLoad(&run_totals[run]);
    }
    for (var lower = digit / 16u * 16u; lower < digit; lower++) {
        below += digit_totals[lower];
    }
    return below;
}

fn holds_items() -> bool {
    return WARPS * WARP == WORKGROUP || thread < WARPS * WARP;
}

fn counter_of(digit: u32) -> u32 {
    return thread / WARP * RADIX + digit;
}

// A barrier must come between this and `count_digit`.
fn clear_digit_counters() {
    for (var at = 0u; at < WARPS * RADIX; at += WORKGROUP) {
        if (WARPS * RADIX) % WORKGROUP == 0u || at + thread < WARPS * RADIX {
            atomicStore(&exchange[at + thread], 0u);
        }
    }
}

// Threads that hold items call this for each. A barrier must come between it and `digit_total`.
fn count_digit(digit: u32) {
    atomicAdd(&exchange[counter_of(digit)], 1u);
}

// How many items of the tile have the digit that this thread looks after.
fn digit_total() -> u32 {
    var total = 0u;
    if thread < RADIX {
        for (var warp = 0u; warp < WARPS; warp++) {
            total += atomicLoad(&exchange[warp * RADIX + thread]);
        }
    }
    return total;
}

// Takes the rank of the tile's first item with the digit that this thread looks after. It is a workgroup barrier.
fn set_digit_start(digit_start: u32) {
    if thread < RADIX {
        var start = digit_start;
        for (var warp = 0u; warp < WARPS; warp++) {
            let count = atomicLoad(&exchange[warp * RADIX + thread]);
            atomicStore(&exchange[warp * RADIX + thread], start << 16u);
            start += count;
        }
    }
    workgroupBarrier();
}

// A cheaper `rank_digit`, for items whose order within one digit does not matter. It depends on how atomics land.
fn rank_digit_unstably(digit: u32) -> u32 {
    // The low half is not used. If all lanes added the same, NVIDIA's compiler would first test whether they share the
    // address.
    return atomicAdd(&exchange[counter_of(digit)], 0x10000u + thread % 2u) >> 16u;
}

// Returns the rank of this thread's next item. Every thread must call it ITEMS times, in the order of its items.
fn rank_digit(digit: u32) -> u32 {
    let lane_bit = 1u << (thread % WARP);
    let counter = counter_of(digit);
    // The load below sees every bit that the atomic returns. But where an atomic's result is unused, NVIDIA's compiler
    // first tests whether all lanes share the address, which costs 6%.
    var seen = 0u;
    if holds_items() {
        seen = atomicOr(&exchange[counter], lane_bit);
    }
    warp_barrier(WARP);
    if holds_items() {
        seen |= atomicLoad(&exchange[counter]);
    }
    warp_barrier(WARP);
    let rank = (seen >> 16u) + countOneBits(seen & (lane_bit - 1u));
    // The highest lane with this digit moves the counter on, and clears the lanes' bits for the next row.
    let is_last_lane = (seen & (0x10000u - 2u * lane_bit)) == 0u;
    if holds_items() && is_last_lane {
        atomicStore(&exchange[counter], (rank + 1u) << 16u);
    }
    warp_barrier(WARP);
    return rank;
}
