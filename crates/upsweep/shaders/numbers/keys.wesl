// Turns numbers as they are stored into keys, which are unsigned integers in the same order, and back. `layout.rs` is
// its twin.

import package::numbers::number::{WIDE, ZERO, Number, is_less, is_negative, minus, sign_bit, width};

// A type's code is one of these, plus the logarithm of its size. `bf16` has the code FLOATS itself.
const SIGNED_TYPES = 4u;
const FLOATS = 8u;
const TYPES = 12u;
// This is added to the code if the highest byte comes first.
const BIG_ENDIAN = 16u;

// The code of this block's type.
var<private> number_type: u32;

fn width_of_type(code: u32) -> u32 {
    return select(8u << (code % 4u), 16u, code % BIG_ENDIAN == FLOATS);
}

fn is_float() -> bool {
    return number_type % BIG_ENDIAN >= FLOATS;
}

fn in_byte_order(a: Number) -> Number {
    var ordered = a;
    if number_type >= BIG_ENDIAN {
        let halves = (a << Number(16u)) | (a >> Number(16u));
        let words = ((halves & Number(0x00ff00ffu)) << Number(8u)) | ((halves >> Number(8u)) & Number(0x00ff00ffu));
        ordered = select(Number(words.x >> (32u - min(width, 32u)), 0u), words.yx, WIDE);
    }
    return ordered;
}

// The middle of the range, plus or minus the float's magnitude. That leaves the key 0 for −0.
fn key_of_float(bits: Number) -> Number {
    return select(bits ^ sign_bit(), minus(ZERO, bits), is_less(sign_bit(), bits));
}

fn float_of_key(key: Number) -> Number {
    return select(minus(ZERO, key), key ^ sign_bit(), is_negative(key) | all(key == ZERO));
}

fn flipped_if_signed(a: Number) -> Number {
    return a ^ select(ZERO, sign_bit(), number_type % BIG_ENDIAN >= SIGNED_TYPES);
}

fn key_of_stored(stored: Number) -> Number {
    let bits = in_byte_order(stored);
    return select(flipped_if_signed(bits), key_of_float(bits), is_float());
}

fn stored_of_key(key: Number) -> Number {
    return in_byte_order(select(flipped_if_signed(key), float_of_key(key), is_float()));
}
