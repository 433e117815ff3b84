// The tokens of a section, and its table. `section/mod.rs` is its twin.
//
// A token holds the sign, the bit length and the top bits of a number's distance from a centre. Its other bits go into
// the same rANS state as they are, so a section needs no second sequence of bits, and no scan to find a place in one.

import upsweep_gpu::block::thread::thread;
import package::numbers::number::{
    ONE, WIDE, ZERO, Number, bit_length, complement_if, minus, plus, shifted_left, shifted_right, width,
};

// The token of a number that is too far from the centre for any other. All its bits are raw.
const ESCAPE = 254u;
// The token of the common value.
const COMMON = 255u;
// The most raw bits that a state takes at a time.
const CHUNK_BITS = 15u;
const MOST_STREAMS = 8u;
const FINE_MANTISSA = 5u;
// The weight of a whole block of bytes.
const MOST_WEIGHT = 120u;
// A section starts with its streams and its mantissa, its centre and its common value. The bitmap of tokens follows.
const HEAD_WORDS = 5u;
const BITMAP_WORDS = 8u;

var<workgroup> longest: atomic<u32>;

struct Tokens {
    centre: Number,
    // A value that may be frequent though far from the centre. It is unused if it is the centre.
    frequent: Number,
    // How many bits below a distance's top bit its token holds.
    mantissa: u32,
}

fn raw_bits_of(tokens: Tokens, token: u32) -> u32 {
    return select(max(token >> (tokens.mantissa + 1u), 1u) - 1u, select(0u, width, token == ESCAPE), token >= ESCAPE);
}

// The least number that has this token, to which its raw bits are added.
fn base_of(tokens: Tokens, token: u32) -> Number {
    let bits = raw_bits_of(tokens, token) % width;
    let top = complement_if(ONE * (token / 2u - (bits << tokens.mantissa)), token % 2u == 1u);
    let distance = select(shifted_left(top, bits), ZERO, token == ESCAPE);
    return select(plus(tokens.centre, distance), tokens.frequent, token == COMMON);
}

// `distance` is a number less the centre. A narrow one is moved to the top of its word, which spares all masks.
fn token_of(tokens: Tokens, distance: Number) -> u32 {
    let spare = 32u - min(width, 32u);
    let raised = distance << Number(spare);
    let signs = u32(i32(select(raised.x, raised.y, WIDE)) >> 31u);
    let magnitude = raised ^ Number(signs);
    let top_bit = bit_length(magnitude | (ONE << Number(tokens.mantissa + spare))) - 1u;
    let dropped = top_bit - tokens.mantissa;
    let token = (dropped - spare) * (2u << tokens.mantissa) + 2u * shifted_right(magnitude, dropped).x - signs;
    let to_common = minus(tokens.frequent, tokens.centre) << Number(spare);
    return select(min(token, ESCAPE), COMMON, all(raised == to_common) & any(to_common != ZERO));
}

// The most chunks that any token's raw bits take. Thread t gives the bits of token t, or 0 if it does not occur. Every
// thread must call it, and barriers may depend on the result.
fn most_chunks(raw_bits: u32) -> u32 {
    let chunks = (raw_bits + CHUNK_BITS - 1u) / CHUNK_BITS;
    if thread == 0u {
        atomicStore(&longest, 0u);
    }
    workgroupBarrier();
    atomicMax(&longest, chunks);
    return workgroupUniformLoad(&longest);
}

// A count is stored in a byte, as a float with three bits of mantissa.
fn weight_of(count: u32) -> u32 {
    let shift = firstLeadingBit(count | 8u) - 3u;
    return 8u * shift + ((count + ((1u << shift) >> 1u)) >> shift);
}

fn count_of(weight: u32) -> u32 {
    let shift = max(weight / 8u, 1u) - 1u;
    return (weight - 8u * shift) << shift;
}

// The words before a section's streams.
fn table_words(present: u32, streams: u32) -> u32 {
    return HEAD_WORDS + select(BITMAP_WORDS + (present + 3u) / 4u + streams, 0u, streams == 0u);
}

// The first row of a stream, and how many rows it has.
fn rows_of_stream(stream: u32, streams: u32, rows: u32) -> vec2<u32> {
    let most = (rows + streams - 1u) / streams;
    let first = min(stream * most, rows);
    return vec2(first, min(most, rows - first));
}
