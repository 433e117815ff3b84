// Each workgroup counts the eight digits of its share of the 64-bit keys.

fn add_to_output(slot: u32, amount: u32) {
    atomicAdd(&counts[params.counts_at + slot], amount);
}

fn main(group: u32) {
    clear_counters();
    workgroupBarrier();
    let len = given_length();
    for (var first = group * TILE + thread; first < len; first += params.groups * TILE) {
        var ranks: array<Key, ITEMS>;
        for (var item = 0u; item < ITEMS; item++) { // unroll
            ranks[item] = rank_of(keys[params.keys_at + min(first + item * WORKGROUP, len - 1u)]);
        }
        for (var item = 0u; item < ITEMS; item++) { // unroll
            for (var digit = 0u; digit < SWEEPS; digit++) { // unroll
                if first + item * WORKGROUP < len {
                    tally(digit * 256u + (bits_from(ranks[item], params.first_bit + 8u * digit) & 0xffu));
                }
            }
        }
    }
    workgroupBarrier();
    flush_counters();
}
