// Keys of two words, low one first, and their ranks: unsigned images that rise in the order asked for.

alias Key = vec2<u32>;

const LAST_RANK = vec2(0xffffffffu);

fn key_from(low: u32, high: u32) -> Key {
    return Key(low, high);
}

fn rank_of(key: Key) -> Key {
    return (wide_order_key(KIND, key) ^ Key(FLIP)) & Key(RANK_MASK_LOW, RANK_MASK_HIGH);
}

fn is_below(a: Key, b: Key) -> bool {
    return is_wide_below(a, b);
}

fn bits_from(rank: Key, shift: u32) -> u32 {
    let within = shift & 31u;
    return select((rank.x >> within) | ((rank.y << 1u) << (31u - within)), rank.y >> within, shift >= 32u);
}
