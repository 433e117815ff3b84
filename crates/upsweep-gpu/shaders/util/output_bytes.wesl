// Writes bytes to the kernel's binding `output`, from any byte on. Other threads may be writing the rest of the same
// word, so the binding is an array of atomics.

import kernel::output;

// Writes the low `count` bytes of `word`, 1 to 4 of them, from this byte of the binding on.
fn store_bytes(byte: u32, word: u32, count: u32) {
    let shift = byte % 4u * 8u;
    if shift == 0u && count == 4u {
        atomicStore(&output[byte / 4u], word);
        return;
    }
    let mask = 0xffffffffu >> (32u - 8u * count);
    store_masked(byte / 4u, word << shift, mask << shift);
    store_masked(byte / 4u + 1u, (word >> 1u) >> (31u - shift), (mask >> 1u) >> (31u - shift));
}

fn store_masked(at: u32, bits: u32, mask: u32) {
    if mask != 0u {
        atomicAnd(&output[at], ~mask);
        atomicOr(&output[at], bits & mask);
    }
}
