// Sorts the keys of a tile within one workgroup, stably, as CUB's `BlockRadixSort` does.
//
// It is a radix sort from the lowest digit up. Each pass ranks the keys with `radix_rank.wesl`, and moves them and
// their values through workgroup memory. Items go in and come out in that module's warp-striped arrangement.

import package::block::radix_rank::{RADIX_BITS, block_rank, exchange, warp_striped_index};
import package::block::thread::ITEMS;

// Sorts by the low `bits` bits of the unsigned keys, and moves a value with each. Every thread must call it with the
// same `bits`, from uniform control flow. To sort fewer than TILE items, fill the rest with keys of all ones.
fn block_sort(keys: ptr<function, array<u32, ITEMS>>, values: ptr<function, array<u32, ITEMS>>, bits: u32) {
    for (var shift = 0u; shift < bits; shift += RADIX_BITS) {
        var digits: array<u32, ITEMS>;
        for (var item = 0u; item < ITEMS; item++) { // unroll
            digits[item] = extractBits((*keys)[item], shift, min(bits - shift, RADIX_BITS));
        }
        let ranks = block_rank(digits);
        *keys = moved_to_ranks(*keys, ranks);
        *values = moved_to_ranks(*values, ranks);
    }
}

fn moved_to_ranks(items: array<u32, ITEMS>, ranks: array<u32, ITEMS>) -> array<u32, ITEMS> {
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        atomicStore(&exchange[ranks[item]], items[item]);
    }
    workgroupBarrier();
    var moved: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        moved[item] = atomicLoad(&exchange[warp_striped_index(item)]);
    }
    return moved;
}
