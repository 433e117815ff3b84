// Unsigned integers of 8 to 64 bits, whose arithmetic wraps. `bits.rs` is its twin.
//
// WGSL has only words, so a number is always a pair of them, with the low one first and the bits above its width at 0.
// Unless the kernel is WIDE the high word is a constant 0, and the compiler drops all work on it.
//
// In memory, narrow numbers are packed. A cell is what one thread loads: a word of one to four numbers, or the two
// words of a wide one.

// This is 2 for numbers of 64 bits, and otherwise 1.
const CELL_WORDS: u32 = constants::CELL_WORDS;
const WIDE = CELL_WORDS == 2u;
const CELL_BYTES = 4u * CELL_WORDS;

alias Number = vec2<u32>;

const ZERO = Number(0u, 0u);
const ONE = Number(1u, 0u);

// The bits of a number, and the numbers in a cell. `set_width` sets both.
var<private> width: u32;
var<private> per_cell: u32;

fn set_width(bits: u32) {
    width = select(bits, 64u, WIDE);
    per_cell = select(32u >> firstTrailingBit(bits), 1u, WIDE);
}

fn wrapped(a: Number) -> Number {
    return select(Number(a.x & (0xffffffffu >> (32u - min(width, 32u))), 0u), a, WIDE);
}

// Only the top bit.
fn sign_bit() -> Number {
    return select(Number(1u << ((width - 1u) % 32u), 0u), Number(0u, 0x80000000u), WIDE);
}

// A narrow number's word with its top bit repeated. The bits above its width are not looked at.
fn extended(a: Number) -> i32 {
    let spare = 32u - min(width, 32u);
    return i32(a.x << spare) >> spare;
}

fn is_negative(a: Number) -> bool {
    return select(extended(a), i32(a.y), WIDE) < 0;
}

fn is_less(a: Number, b: Number) -> bool {
    return select(a.x < b.x, a.y < b.y, WIDE & (a.y != b.y));
}

fn is_signed_less(a: Number, b: Number) -> bool {
    return is_less(a ^ sign_bit(), b ^ sign_bit());
}

fn plus(a: Number, b: Number) -> Number {
    return wrapped(a + b + Number(0u, u32(a.x + b.x < a.x)));
}

fn minus(a: Number, b: Number) -> Number {
    return wrapped(a - b - Number(0u, u32(a.x < b.x)));
}

fn times(a: Number, b: Number) -> Number {
    let halves = vec4(a.x & 0xffffu, a.x >> 16u, b.x & 0xffffu, b.x >> 16u);
    let middle = halves.y * halves.z + ((halves.x * halves.z) >> 16u);
    let carry = halves.y * halves.w + (middle >> 16u) + ((halves.x * halves.w + (middle & 0xffffu)) >> 16u);
    return wrapped(Number(a.x * b.x, carry + a.x * b.y + a.y * b.x));
}

// A shift must be less than 32, or in a WIDE kernel than 64.
fn shifted_left(a: Number, by: u32) -> Number {
    let near = Number(a.x << (by % 32u), (a.y << (by % 32u)) | ((a.x >> 1u) >> (31u - by % 32u)));
    return wrapped(select(near, Number(0u, near.x), WIDE & (by >= 32u)));
}

fn shifted_right(a: Number, by: u32) -> Number {
    let high = select(0u, a.y, WIDE);
    let near = Number((a.x >> (by % 32u)) | ((high << 1u) << (31u - by % 32u)), high >> (by % 32u));
    return select(near, Number(near.y, 0u), WIDE & (by >= 32u));
}

fn complement_if(a: Number, condition: bool) -> Number {
    return select(a, wrapped(~a), condition);
}

// Taken as signed: the number itself, or for a negative one its complement.
fn magnitude_of(a: Number) -> Number {
    return select(Number(u32(extended(a) ^ (extended(a) >> 31u)), 0u), a ^ Number(u32(i32(a.y) >> 31u)), WIDE);
}

// The bits up to the highest that is set.
fn bit_length(a: Number) -> u32 {
    return select(firstLeadingBit(a.x) + 1u, firstLeadingBit(a.y) + 33u, WIDE & (a.y != 0u));
}

// `a` must not be 0.
fn trailing_zeros(a: Number) -> u32 {
    return select(countTrailingZeros(a.x), 32u + countTrailingZeros(a.y), WIDE & (a.x == 0u));
}

fn number_in(cell: Number, place: u32) -> Number {
    return wrapped(shifted_right(cell, select(place * width, 0u, WIDE)));
}

// A cell that has only this number.
fn cell_with(a: Number, place: u32) -> Number {
    return select(Number(a.x << (place * width % 32u), 0u), a, WIDE);
}

fn cell_of_copies(a: Number) -> Number {
    return a * select(select(1u, 0x10001u, width == 16u), 0x1010101u, width == 8u);
}

// Adds each number of a cell to its like in the other. The top bits are added apart, so that no carry passes them.
fn cell_sum(a: Number, b: Number) -> Number {
    let tops = select(select(0x80000000u, 0x80008000u, width == 16u), 0x80808080u, width == 8u);
    return select(Number(((a.x & ~tops) + (b.x & ~tops)) ^ ((a.x ^ b.x) & tops), 0u), plus(a, b), WIDE);
}

// The four bytes that start `byte % 4` bytes into the first of two neighbouring words. It multiplies, because shifts
// bound these kernels on NVIDIA.
fn word_across(first: u32, second: u32, byte: u32) -> u32 {
    return (first >> (byte % 4u * 8u)) + second * (2u << (31u - byte % 4u * 8u));
}
