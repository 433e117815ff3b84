// Turns the counts of a block's symbols into frequencies that add up to SLOTS. `ans/table.rs` is its twin.
//
// Thread s looks after symbol s. A symbol so rare that it would round to nothing gets one slot, and the others share
// the rest in proportion. Each symbol's first slot is rounded from a scan of the counts, so the frequencies add up
// exactly, with no serial pass to correct them. The kernel's operator must be the sum of `u32`.

import upsweep_gpu::block::scan::block_scan;
import package::rans::step::SLOTS;
import package::rans::streams::SYMBOLS;

struct SlotRange {
    start: u32,
    frequency: u32,
    // Which of the symbols that occur this one is, and how many occur.
    rank: u32,
    present: u32,
}

// Both arguments describe a set of symbols. The low 20 bits are the sum of the counts that are not rare, and the bits
// above say how many symbols are rare.
fn slots_before(before: u32, all: u32, unit: u32) -> u32 {
    return unit * ((before >> 20u) + (before & 0xfffffu) * (SLOTS / unit - (all >> 20u)) / (all & 0xfffffu));
}

// `total` is the sum of all counts, and must be below 2^20. Frequencies are multiples of `unit`. Every thread must call
// it. It makes two scans of words, because one scan of pairs would take the workgroup memory that lets a fourth
// workgroup run on NVIDIA.
fn normalize(count: u32, total: u32, unit: u32) -> SlotRange {
    let is_rare = count > 0u && count * (SLOTS / unit - SYMBOLS) < total;
    let own = select(count, 1u << 20u, is_rare);
    let scanned = block_scan(own);
    let ranked = block_scan(u32(count > 0u));
    let start = slots_before(scanned.exclusive, scanned.aggregate, unit);
    let end = slots_before(scanned.exclusive + own, scanned.aggregate, unit);
    return SlotRange(start, end - start, ranked.exclusive, ranked.aggregate);
}

// The logarithm of a number from 1 to 2^23, in 1/256 of a bit. A parabola stands for it between powers of two.
fn log2_fixed(number: u32) -> u32 {
    let whole = firstLeadingBit(number | 1u);
    let fraction = ((number << 8u) >> whole) - 256u;
    return 256u * whole + fraction + ((89u * fraction * (256u - fraction)) >> 16u);
}

// What a symbol with these slots costs, in the same unit.
fn cost_of(range: SlotRange) -> u32 {
    return log2_fixed(SLOTS) - log2_fixed(max(range.frequency, 1u));
}
