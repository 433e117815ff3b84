// Two's complement fixed point, wide enough to hold every f32, with rounding to a float's precision.
// It repeats the host's float arithmetic exactly, which a GPU's own does not promise to.
//
// Limbs have 10 bits, so that one times or over a bin count stays within a word.

const LIMBS = 32u;
const LIMB_BITS = 10u;
const LIMB_MASK = (1u << LIMB_BITS) - 1u;
// The bit that is worth 1.
const POINT = 160u;

alias Fixed = array<u32, LIMBS>;

// `word` moved by `by` bits, up if that is positive.
fn moved(word: u32, by: i32) -> u32 {
    return select(select(word >> u32(-by), word << u32(by), by >= 0), 0u, abs(by) >= 32);
}

// `word`, with its lowest bit at `bit`.
fn place(word: u32, bit: u32) -> Fixed {
    var x: Fixed;
    for (var limb = 0u; limb < LIMBS; limb++) {
        x[limb] = moved(word, i32(bit) - i32(limb * LIMB_BITS)) & LIMB_MASK;
    }
    return x;
}

// The 32 bits of `x` from `bit` up.
fn word_at(x: Fixed, bit: u32) -> u32 {
    var word = 0u;
    for (var limb = 0u; limb < LIMBS; limb++) {
        word |= moved(x[limb], i32(limb * LIMB_BITS) - i32(bit));
    }
    return word;
}

// a * times + b
fn multiply_add(a: Fixed, times: i32, b: Fixed) -> Fixed {
    var x: Fixed;
    var carry = 0;
    for (var limb = 0u; limb < LIMBS; limb++) {
        carry += i32(a[limb]) * times + i32(b[limb]);
        x[limb] = u32(carry) & LIMB_MASK;
        carry >>= LIMB_BITS;
    }
    return x;
}

// Of a number that is not negative. A remainder sets the lowest bit, so it cannot look like a tie.
fn divide(a: Fixed, by: u32) -> Fixed {
    var x: Fixed;
    var rest = 0u;
    for (var limb = LIMBS; limb > 0u; limb--) {
        rest = (rest << LIMB_BITS) | a[limb - 1u];
        x[limb - 1u] = rest / by;
        rest %= by;
    }
    x[0] |= u32(rest != 0u);
    return x;
}

fn sign_of(x: Fixed) -> i32 {
    return select(1, -1, x[LIMBS - 1u] > LIMB_MASK / 2u);
}

fn scaled(x: Fixed, times: i32) -> Fixed {
    return multiply_add(x, times, Fixed());
}

// The lowest bit that a float of `digits` bits keeps of `magnitude`, and at least `lowest`.
fn last_kept_bit(magnitude: Fixed, digits: u32, lowest: u32) -> u32 {
    var width = 0u;
    for (var limb = 0u; limb < LIMBS; limb++) {
        if magnitude[limb] != 0u {
            width = limb * LIMB_BITS + firstLeadingBit(magnitude[limb]) + 1u;
        }
    }
    return max(width, lowest + digits) - digits;
}

// To the nearest float, ties to even.
fn rounded(x: Fixed, digits: u32, lowest: u32) -> Fixed {
    let magnitude = scaled(x, sign_of(x));
    let last = last_kept_bit(magnitude, digits, lowest);
    let even = 1 - i32(word_at(magnitude, last) & 1u);
    var sum = multiply_add(multiply_add(place(1u, 0u), -even, place(1u, last - 1u)), 1, magnitude);
    for (var limb = 0u; limb * LIMB_BITS < last; limb++) {
        sum[limb] &= LIMB_MASK << min(last - limb * LIMB_BITS, LIMB_BITS);
    }
    return scaled(sum, sign_of(x));
}
