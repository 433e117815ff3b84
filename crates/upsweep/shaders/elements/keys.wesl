// The keys that sorting, merging and searching compare, of one word or of two. A narrower key lies in the top bits of a
// word.
//
// A key is moved as it is, and compared through its radix key: an unsigned integer that rises in the order that the
// caller asked for, with only the bits that count. CUB calls making one "twiddling".

import package::elements::order::{SIGN, is_wide_below, order_key, wide_order_key};

// Whether a key has two words, the low one first.
const WIDE_KEYS: bool = constants::WIDE_KEYS;
const KEY_WORDS: u32 = constants::KEY_WORDS;
// Whether keys have 16 bits, and two share each word of the caller's buffers. See `stored_keys.wesl`.
const PACKED_KEYS: bool = constants::PACKED_KEYS;
// Whether keys are f16. They order as the f32 with the same bits would, except that their NaNs begin sooner.
const F16_KEYS: bool = constants::F16_KEYS;
const F16_INFINITE = 0x7c000000u;
// UNSIGNED, SIGNED or FLOAT.
const KEY_KIND: u32 = constants::KEY_KIND;
// All ones for a descending order, and otherwise 0.
const FLIP: u32 = constants::FLIP;
// The bits that count.
const MASK_LOW: u32 = constants::MASK_LOW;
const MASK_HIGH: u32 = constants::MASK_HIGH;

@if(!WIDE_KEYS)
alias Key = u32;

@if(WIDE_KEYS)
alias Key = vec2<u32>;

// No radix key comes after this one.
const LAST_KEY = Key(0xffffffffu);

@if(!WIDE_KEYS)
fn key_from(low: u32, high: u32) -> Key {
    return low;
}

@if(WIDE_KEYS)
fn key_from(low: u32, high: u32) -> Key {
    return Key(low, high);
}

@if(!WIDE_KEYS)
fn radix_key(key: Key) -> Key {
    let is_f16_nan = F16_KEYS && (key & ~SIGN) > F16_INFINITE;
    return (select(order_key(KEY_KIND, key), 0xffffffffu, is_f16_nan) ^ FLIP) & MASK_LOW;
}

@if(WIDE_KEYS)
fn radix_key(key: Key) -> Key {
    return (wide_order_key(KEY_KIND, key) ^ Key(FLIP)) & Key(MASK_LOW, MASK_HIGH);
}

// Compares two radix keys.
@if(!WIDE_KEYS)
fn is_below(a: Key, b: Key) -> bool {
    return a < b;
}

@if(WIDE_KEYS)
fn is_below(a: Key, b: Key) -> bool {
    return is_wide_below(a, b);
}

@if(!WIDE_KEYS)
fn subtract_keys(a: Key, b: Key) -> Key {
    return a - b;
}

@if(WIDE_KEYS)
fn subtract_keys(a: Key, b: Key) -> Key {
    return a - b - Key(0u, u32(a.x < b.x));
}

// The 32 bits of a radix key from bit `shift` up.
@if(!WIDE_KEYS)
fn bits_from(key: Key, shift: u32) -> u32 {
    return key >> shift;
}

@if(WIDE_KEYS)
fn bits_from(key: Key, shift: u32) -> u32 {
    let within = shift & 31u;
    return select((key.x >> within) | ((key.y << 1u) << (31u - within)), key.y >> within, shift >= 32u);
}
