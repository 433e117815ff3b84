// The one ordering that every primitive compares elements by. `Ordered::order_key` in Rust is its twin.
//
// Floats are compared as integers, so neither a flush of subnormals nor a compiler that assumes away NaN can change a
// result. Elements of 64 bits are two words, with the low one first.

// The kinds of element.
const UNSIGNED = 0u;
const SIGNED = 1u;
const FLOAT = 2u;

const SIGN = 0x80000000u;
// The magnitude of an infinite f32.
const INFINITE = 0x7f800000u;

// An unsigned integer that sorts as the element does. -0 equals +0, and every NaN is all ones.
fn order_key(kind: u32, word: u32) -> u32 {
    if kind == FLOAT {
        let magnitude = word & ~SIGN;
        let key = select(SIGN + magnitude, SIGN - magnitude, word >= SIGN);
        return select(key, 0xffffffffu, magnitude > INFINITE);
    }
    return word ^ select(0u, SIGN, kind == SIGNED);
}

// The bits of the float that has this key.
fn float_of_key(key: u32) -> u32 {
    return select(key - SIGN, (SIGN - key) | SIGN, key < SIGN);
}

// A key for finding a minimum or a maximum: the lower it is, the better the element. NaN wins both, so its key is 0.
fn extreme_key(kind: u32, maximum: bool, word: u32) -> u32 {
    let key = order_key(kind, word);
    return select(key + u32(kind == FLOAT), ~key, maximum);
}

fn is_wide_below(a: vec2<u32>, b: vec2<u32>) -> bool {
    return select(a.y < b.y, a.x < b.x, a.y == b.y);
}

fn add_wide(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let low = a.x + b.x;
    return vec2(low, a.y + b.y + u32(low < a.x));
}

fn wide_order_key(kind: u32, words: vec2<u32>) -> vec2<u32> {
    if kind == FLOAT {
        let magnitude = vec2(words.x, words.y & ~SIGN);
        let negated = vec2(0u - magnitude.x, SIGN - magnitude.y - u32(magnitude.x != 0u));
        let key = select(magnitude + vec2(0u, SIGN), negated, words.y >= SIGN);
        return select(key, vec2(0xffffffffu), is_wide_below(vec2(0u, 0x7ff00000u), magnitude));
    }
    return words ^ vec2(0u, select(0u, SIGN, kind == SIGNED));
}

fn wide_extreme_key(kind: u32, maximum: bool, words: vec2<u32>) -> vec2<u32> {
    let key = wide_order_key(kind, words);
    return select(select(key, key + vec2(1u, u32(key.x == 0xffffffffu)), kind == FLOAT), ~key, maximum);
}
