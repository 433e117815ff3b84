// What the kernels of radix select share. They find the element that a sort would put at a rank, a digit at a time from
// the top: of the keys that have the digits found so far, they count how many have each next one.
//
// Each line of the array has `params.count` results. A key has two words, and one of 32 bits is the high word.

import upsweep_gpu::util::dispatch::params;
import package::elements::order::{FLOAT, SIGN, SIGNED, float_of_key, order_key, wide_order_key};
import kernel::{input, output};

fn key_at(index: u32) -> vec2<u32> {
    let high = input[(index + 1u) * params.words - 1u];
    if params.words == 1u {
        return vec2(0u, order_key(params.kind, high));
    }
    return wide_order_key(params.kind, vec2(input[2u * index], high));
}

// Whether the key starts with the first `bits` of the prefix.
fn has_prefix(key: vec2<u32>, prefix: vec2<u32>, bits: u32) -> bool {
    let known = vec2(max(bits, 32u) - 32u, min(bits, 32u));
    return all((((key ^ prefix) >> (vec2(32u) - max(known, vec2(1u)))) == vec2(0u)) | (known == vec2(0u)));
}

// The digit of so many bits that follows the first `bits`.
fn digit_after(key: vec2<u32>, bits: u32, width: u32) -> u32 {
    return (select(key.y, key.x, bits >= 32u) << (bits % 32u)) >> (32u - width);
}

fn with_digit(prefix: vec2<u32>, bits: u32, width: u32, digit: u32) -> vec2<u32> {
    let placed = digit << (32u - width - bits % 32u);
    return prefix | select(vec2(0u, placed), vec2(placed, 0u), bits >= 32u);
}

fn store_element(result: u32, key: vec2<u32>) {
    var words = key ^ vec2(0u, select(0u, SIGN, params.kind == SIGNED));
    if params.kind == FLOAT {
        let borrow = u32(key.y < SIGN && key.x != 0u);
        words = vec2(select(key.x, 0u - key.x, key.y < SIGN), float_of_key(key.y + borrow) | (borrow * SIGN));
    }
    output[result * params.words] = words.x;
    output[(result + 1u) * params.words - 1u] = words.y;
}
