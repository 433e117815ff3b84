// A segment starts where a key differs from the one before. With `params.continues`, the first began in an
// earlier chunk.

fn rank_at(index: u32) -> Key {
    let words = keys_element(index);
    return rank_of(key_from(words[0], words[KEY_WORDS - 1u]));
}

fn heads_of(tile: u32) -> u32 {
    let first = first_of(tile);
    if first >= len {
        return 0u;
    }
    let words = keys_stretch(first, len);
    let next = rank_at(min(first + ITEMS, len - 1u));
    var last = rank_at(max(first, 1u) - 1u);
    var heads = u32(first == 0u && params.continues == 0u);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let own = rank_of(key_from(words[item * KEY_WORDS], words[(item + 1u) * KEY_WORDS - 1u]));
        heads |= u32(any(own != last)) << item;
        last = own;
    }
    return (heads | (u32(any(next != last)) << ITEMS)) & ((1u << min(len - first, ITEMS + 1u)) - 1u);
}

fn put_reductions(tile: u32, heads: u32, heads_before: u32) {
    let first = first_of(tile);
    for (var tails = tails_of(first, heads); tails != 0u; tails &= tails - 1u) {
        let item = firstTrailingBit(tails);
        put_result(heads_before + countOneBits(heads << (31u - item)) - 1u, item);
    }
    var slot = heads_before;
    for (var own = heads & ((1u << ITEMS) - 1u); own != 0u; own &= own - 1u) {
        let words = keys_element(first + firstTrailingBit(own));
        for (var word = 0u; word < KEY_WORDS; word++) { // unroll
            first_keys[params.first_keys_at + slot * KEY_WORDS + word] = words[word];
        }
        slot++;
    }
}
