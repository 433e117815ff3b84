// The decoder's table, which finds the symbol that owns a state's slot. It has two forms.
//
// In general it has a byte for each slot, which names the owner, and a second look-up gives that symbol's range. A word
// for each slot would spare that, but then too few workgroups fit a multiprocessor. In a coarse table every frequency is
// a multiple of COARSE_UNIT, so that many neighbouring slots can share one word which has it all.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import package::rans::step::{COARSE_UNIT, SLOTS};
import package::rans::streams::SYMBOLS;
import kernel::TABLE_LEN;

// A kernel may use this memory for other things while it is not decoding.
var<workgroup> table: array<u32, TABLE_LEN>;
// Each symbol's first slot in the low half, and its frequency minus SLOTS, which is negative, in the high half.
var<workgroup> ranges: array<u32, SYMBOLS>;

struct Popped {
    symbol: u32,
    // If this is below LOWEST_STATE, it needs another half word.
    state: u32,
}

// Thread s gives the slots of symbol s. Every thread must call it, and then one of the functions that fill the table.
fn set_range(start: u32, frequency: u32) {
    ranges[thread] = ((frequency - SLOTS) << 16u) + start;
    workgroupBarrier();
}

// A slot's owner is the last symbol that starts at or before it.
fn owner_of(slot: u32) -> u32 {
    var owner = 0u;
    for (var bit = 0u; bit < 8u; bit++) { // unroll
        let next = owner + (SYMBOLS >> (bit + 1u));
        owner = select(owner, next, (ranges[next] & 0xffffu) <= slot);
    }
    return owner;
}

fn fill_slots() {
    for (var turn = 0u; turn < SLOTS / 4u / WORKGROUP; turn++) {
        let slot = 4u * (turn * WORKGROUP + thread);
        let first = owner_of(slot);
        var four = first * 0x01010101u;
        if first < SYMBOLS - 1u && (ranges[(first + 1u) % SYMBOLS] & 0xffffu) < slot + 4u {
            four = first | (owner_of(slot + 1u) << 8u) | (owner_of(slot + 2u) << 16u) | (owner_of(slot + 3u) << 24u);
        }
        table[slot / 4u] = four;
    }
    workgroupBarrier();
}

// Takes from a state the symbol that owns the slot `state % SLOTS`.
fn pop_symbol(state: u32) -> Popped {
    let symbol = (table[state % SLOTS / 4u] >> (state % 4u * 8u)) & 0xffu;
    let range = ranges[symbol];
    // The product also cancels the high half of `range`, which spares a mask.
    return Popped(symbol, u32(i32(range) >> 16u) * (state / SLOTS + 0x10000u) + (state - range));
}

// A word has the symbol in 8 bits, its first slot in 12, and half of its frequency minus SLOTS in the other 12.
fn fill_coarse_slots() {
    for (var turn = 0u; turn < SLOTS / COARSE_UNIT / WORKGROUP; turn++) {
        let at = turn * WORKGROUP + thread;
        let owner = owner_of(at * COARSE_UNIT);
        table[at] = ((ranges[owner] >> 17u) << 20u) | (ranges[owner] % SLOTS * 256u) | owner;
    }
    workgroupBarrier();
}

fn pop_coarse_symbol(state: u32) -> Popped {
    let word = table[state % SLOTS / COARSE_UNIT];
    let factor = u32(i32(word) >> 20u);
    return Popped(word & 0xffu, factor * (state / SLOTS * 2u + SLOTS) + (state - u32(i32(word) >> 8u)));
}
