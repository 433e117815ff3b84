// A value is coded as one of 16 tokens, which gives its rough magnitude and goes through rANS, and as raw bits for the
// rest of it and its sign. `cpu/raw_bits.rs` is its twin.

import package::coding::geometry::{pack_four, unpack_four};

// The eight values in a row of a block.
struct Row {
    left: vec4<i32>,
    right: vec4<i32>,
}

fn unpack_row(pairs: vec4<u32>) -> Row {
    return Row(unpack_four(pairs.xy), unpack_four(pairs.zw));
}

fn pack_row(row: Row) -> vec4<u32> {
    return vec4(pack_four(row.left), pack_four(row.right));
}

fn in_row(row: Row, x: u32) -> i32 {
    return select(row.right, row.left, x < 4u)[x % 4u];
}

fn row_of(values: array<i32, 8u>) -> Row {
    return Row(vec4(values[0], values[1], values[2], values[3]), vec4(values[4], values[5], values[6], values[7]));
}

// A token is a coarse logarithm, so it is read from the exponent and the first bit of the magnitude as a float.
fn tokens_of(values: vec4<i32>) -> vec4<i32> {
    let magnitudes = abs(values);
    let bits = bitcast<vec4<i32>>(vec4<f32>(magnitudes));
    let tokens = min(min((bits >> vec4(22u)) - 254, (bits >> vec4(23u)) - 123), vec4(15));
    return max(tokens, min(magnitudes, vec4(1)));
}

// How many raw bits go with each token.
fn bits_of(tokens: vec4<i32>) -> vec4<i32> {
    let large = select(tokens - 3, vec4(16), tokens == vec4(15));
    return select(large, max(tokens >> vec4(1u), min(tokens, vec4(1))), tokens < vec4(8));
}

fn row_bits(tokens: Row) -> u32 {
    return u32(dot(bits_of(tokens.left) + bits_of(tokens.right), vec4(1)));
}

// The least magnitude that each token stands for.
fn bases_of(tokens: vec4<i32>) -> vec4<i32> {
    let float = select((tokens + 123) << vec4(23u), (tokens + 254) << vec4(22u), tokens < vec4(8));
    return select(vec4<i32>(bitcast<vec4<f32>>(float)), tokens, tokens < vec4(2));
}
