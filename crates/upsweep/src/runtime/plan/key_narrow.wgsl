// Keys of one word, and their ranks: unsigned images that rise in the order asked for.

alias Key = u32;

const LAST_RANK = 0xffffffffu;

fn key_from(low: u32, high: u32) -> Key {
    return low;
}

fn rank_of(key: Key) -> Key {
    return (order_key(KIND, key) ^ FLIP) & RANK_MASK_LOW;
}

fn is_below(a: Key, b: Key) -> bool {
    return a < b;
}

fn bits_from(rank: Key, shift: u32) -> u32 {
    return rank >> shift;
}
