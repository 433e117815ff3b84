// The digits that a key is sorted by, lowest first, for the histogram to count as four channels.
fn keys_of(word: u32) -> u32 {
    let flip = params.transform_a;
    let first_bit = params.transform_b & 0xffu;
    let bits = params.transform_b >> 8u;
    return ((order_key(KIND, word) ^ flip) >> first_bit) & (0xffffffffu >> (32u - bits));
}
