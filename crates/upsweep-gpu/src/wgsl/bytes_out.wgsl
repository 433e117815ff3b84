// Writes to the atomic words of `output` from any byte. Other threads may write the rest of a word.

fn put_masked(at: u32, bits: u32, mask: u32) {
    if mask != 0u {
        atomicAnd(&output[at], ~mask);
        atomicOr(&output[at], bits & mask);
    }
}

// Writes the low `count` bytes of `word`, 1 to 4, from a byte of the binding on.
fn put_bytes(byte: u32, word: u32, count: u32) {
    let shift = byte % 4u * 8u;
    if shift == 0u && count == 4u {
        atomicStore(&output[byte / 4u], word);
        return;
    }
    let mask = 0xffffffffu >> (32u - 8u * count);
    put_masked(byte / 4u, word << shift, mask << shift);
    put_masked(byte / 4u + 1u, (word >> 1u) >> (31u - shift), (mask >> 1u) >> (31u - shift));
}
