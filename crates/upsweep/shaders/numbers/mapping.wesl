// From keys to the indices that are predicted and coded, and back. `mapping.rs` is its twin.
//
// A mapping need not hit every key. What it misses by is coded too, as a correction. The kernel supplies
// `model_word(at)`, a word of the block's model, where a dictionary's entries are. It also publishes DIGITS.

import package::numbers::keys::{BIG_ENDIAN, flipped_if_signed, float_of_key, is_float, key_of_float, number_type};
import package::numbers::number::{
    CELL_WORDS, ONE, WIDE, ZERO, Number, complement_if, is_less, is_negative, is_signed_less, magnitude_of, minus,
    number_in, per_cell, plus, shifted_left, shifted_right, sign_bit, times, trailing_zeros, wrapped,
};
import package::numbers::scaled::{Scale, index_on_scale, key_on_scale};
import kernel::model_word;

// Whether the numbers may be floats of 32 or 64 bits. No others have a scale.
const HAS_SCALES: bool = constants::HAS_SCALES;

const MULTIPLE = 0u;
const FOLDED = 1u;
const DICTIONARY = 2u;
const SCALED = 3u;
const DIVIDED = 4u;

// The words of a model before its dictionary or its fill.
const MODEL_WORDS = 7u;
// The most entries in a dictionary.
const DICTIONARY_LEN = 4096u;

struct Mapping {
    kind: u32,
    // A step or a divisor, a shift, or a dictionary's length.
    factor: Number,
    offset: Number,
    // Only the encoder has this. For a multiple it is the inverse of the step's odd part, and for a scale what keys are
    // multiplied by. For a dictionary it is 1 if the keys were listed without their noise.
    inverse: Number,
    // The one key that is not on a scale, and the index that it is given among the others.
    fill_key: Number,
    fill_index: Number,
}

var<private> mapping: Mapping;

fn scale_of_mapping() -> Scale {
    let divides = mapping.kind == DIVIDED;
    return Scale(mapping.factor, select(mapping.inverse, mapping.factor, divides), mapping.offset, divides);
}

// Whether every correction is sure to be 0.
fn is_exact() -> bool {
    let is_whole = select(mapping.factor.x % 2u == 1u, mapping.factor.x == 0u, mapping.kind == FOLDED);
    let lists_every_key = mapping.kind == DICTIONARY && !(WIDE && mapping.inverse.x != 0u);
    return lists_every_key || (mapping.kind < DICTIONARY && is_whole);
}

// Whether an index is only a key less the offset, of a little-endian number.
fn is_plain() -> bool {
    return mapping.kind == MULTIPLE && all(wrapped(mapping.factor) == ONE) && number_type < BIG_ENDIAN;
}

// Whether a stored number and its index differ only by a constant, so that whole cells can be mapped by one sum.
fn is_translation() -> bool {
    return is_plain() && !is_float();
}

// The stored number whose index is 0, in a translation.
fn stored_origin() -> Number {
    return wrapped(flipped_if_signed(mapping.offset));
}

fn dictionary_entry(index: u32) -> Number {
    let at = MODEL_WORDS + index / per_cell * CELL_WORDS;
    return number_in(Number(model_word(at), model_word(at + u32(WIDE))), index % per_cell);
}

fn moved_by_fill(index: Number) -> Number {
    return select(ONE, ZERO, is_signed_less(index, mapping.fill_index));
}

// These two serve the mappings that take only a few instructions, so that a kernel may unroll a loop over them.
fn simple_index_of(key: Number) -> Number {
    var index: Number;
    if mapping.kind == FOLDED {
        let bits = float_of_key(key);
        index = shifted_left(shifted_right(bits & ~sign_bit(), mapping.factor.x), 1u) | (ONE * u32(is_negative(bits)));
    } else {
        // For a true multiple, this is a division.
        let distance = minus(key, mapping.offset);
        let shifted = shifted_right(magnitude_of(distance), trailing_zeros(mapping.factor));
        index = times(complement_if(shifted, is_negative(distance)), mapping.inverse);
    }
    return index;
}

fn simple_key_of(index: Number) -> Number {
    var key: Number;
    if mapping.kind == FOLDED {
        key = key_of_float(shifted_left(shifted_right(index, 1u), mapping.factor.x) | (sign_bit() * (index.x % 2u)));
    } else {
        key = plus(times(index, mapping.factor), mapping.offset);
    }
    return key;
}

fn index_of(key: Number) -> Number {
    var index = ZERO;
    if mapping.kind == DICTIONARY {
        for (var len = mapping.factor.x; len > 1u; len -= len / 2u) {
            index.x += select(len / 2u, 0u, is_less(key, dictionary_entry(index.x + len / 2u)));
        }
    } else if HAS_SCALES && mapping.kind >= SCALED {
        index = index_on_scale(scale_of_mapping(), key);
        index = select(plus(index, moved_by_fill(index)), mapping.fill_index, all(key == mapping.fill_key));
    } else {
        index = simple_index_of(key);
    }
    return index;
}

// Any index has a key.
fn key_of(index: Number) -> Number {
    var key: Number;
    if mapping.kind == DICTIONARY {
        key = dictionary_entry(select(mapping.factor.x - 1u, index.x, is_less(index, mapping.factor)));
    } else if HAS_SCALES && mapping.kind >= SCALED {
        key = key_on_scale(scale_of_mapping(), minus(index, moved_by_fill(index)));
        key = select(key, mapping.fill_key, all(index == mapping.fill_index));
    } else {
        key = simple_key_of(index);
    }
    return key;
}
