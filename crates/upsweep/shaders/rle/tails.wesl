// Finds the runs that end in a tile. A run's tail is an item that the next one differs from, and each tail writes its
// own run through the kernel's `store_run(slot, value, length)`.
//
// A tail needs two things from the items before it: how many runs ended there, which is its slot, and where the last of
// them ended, which gives its length. Both come from one scan, of a sum and a maximum side by side.

import upsweep_gpu::block::scan::{BlockScan, block_scan};
import upsweep_gpu::block::thread::{ITEMS, TILE, thread};
import upsweep_gpu::util::compact::{blocked_start, flags_at, row_flags, share_prefix, striped_to_blocked};
import upsweep_gpu::util::tile::{ROWS, first_item, items, load_tile, vector_in};
import kernel::{load_item, store_run};

// The number of tails in a range, and the index after the last of them.
alias Value = vec2<u32>;

fn identity() -> Value {
    return Value();
}

fn combine(earlier: Value, later: Value) -> Value {
    return Value(earlier.x + later.x, max(earlier.y, later.y));
}

const EXACT = true;
const STATUS_WORDS = 2u;

fn to_status(value: Value) -> array<u32, STATUS_WORDS> {
    return array<u32, STATUS_WORDS>(value.x, value.y);
}

fn from_status(words: array<u32, STATUS_WORDS>) -> Value {
    return Value(words[0], words[1]);
}

// The first item of each vector, and of the next tile, for the vector before it to compare with.
var<workgroup> following: array<u32, TILE / 4u + 1u>;

// Loads the tile, and returns a bit for each of this thread's blocked items that ends a run.
fn find_tails(tile: u32, len: u32) -> u32 {
    var after_tile = 0u;
    if (tile + 1u) * TILE < len {
        after_tile = load_item((tile + 1u) * TILE);
    }
    load_tile(tile, len, 0u);
    for (var row = 0u; row < ROWS; row++) {
        following[vector_in(row)] = items[row].x;
    }
    if thread == 0u {
        following[TILE / 4u] = after_tile;
    }
    workgroupBarrier();
    var tails = 0u;
    for (var row = 0u; row < ROWS; row++) {
        tails |= row_flags(row, items[row] != vec4(items[row].yzw, following[vector_in(row) + 1u]));
    }
    let to_last = len - 1u - blocked_start(tile);
    return striped_to_blocked(tile, len, tails) | select(0u, 1u << to_last, to_last < ITEMS);
}

// It is a block scan. Another barrier must come between it and `store_runs`.
fn scan_tails(tile: u32, tails: u32) -> BlockScan {
    let end = select(0u, blocked_start(tile) + firstLeadingBit(tails) + 1u, tails != 0u);
    let scanned = block_scan(Value(countOneBits(tails), end));
    share_prefix(tails, scanned.exclusive);
    return scanned;
}

// Each thread writes the runs that end in the vectors that it holds.
fn store_runs(tile: u32, before_tile: Value) {
    for (var row = 0u; row < ROWS; row++) { // unroll
        let flags = flags_at(vector_in(row));
        let first = first_item(tile, row);
        let nearest = select(0u, first - countLeadingZeros(flags.earlier), flags.earlier != 0u);
        var before = combine(combine(before_tile, flags.prefix), Value(countOneBits(flags.earlier), nearest));
        for (var tails = flags.own & 15u; tails != 0u; tails &= tails - 1u) {
            // Selects keep the items in registers, where an index would not.
            let word = firstTrailingBit(tails);
            let pair = select(items[row].xy, items[row].zw, word >= 2u);
            store_run(before.x, select(pair.x, pair.y, word % 2u == 1u), first + word + 1u - before.y);
            before = Value(before.x + 1u, first + word + 1u);
        }
    }
}
