// For the Python package: makes a word of each pair of elements. A thread takes a pair.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::elements::order::{FLOAT, SIGN, SIGNED, is_wide_below, order_key, wide_order_key};

@group(0) @binding(0) var<storage, read_write> left: array<u32>;
@group(0) @binding(1) var<storage, read_write> right: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

struct Params {
    groups: u32,
    elements: u32,
    // Either both are integers, or they are floats of one width.
    left_kind: u32,
    left_words: u32,
    right_kind: u32,
    right_words: u32,
    // The last index of `right`. It is 0 if one element serves all pairs.
    right_last: u32,
    operation: u32,
    operand: u32,
}

// The operand has a bit for each outcome that is true: less, equal, greater and unordered.
const COMPARE = 0u;
// The elements are 0 or 1, and the operand has a bit for each of their sums that is true.
const LOGIC = 1u;
// The elements are a row and a column, and the operand is the length of a row.
const FLATTEN = 2u;

// A key in the order of the values, whatever their type. Its last word tells the negative integers from the others.
fn key_of(kind: u32, words: u32, low: u32, high: u32) -> vec3<u32> {
    if kind == FLOAT {
        return vec3(select(vec2(order_key(FLOAT, high)), wide_order_key(FLOAT, vec2(low, high)), words == 2u), 0u);
    }
    let is_negative = kind == SIGNED && high >= SIGN;
    return vec3(low, select(0u - u32(is_negative), high, words == 2u), u32(!is_negative));
}

fn outcome_of(a: vec3<u32>, b: vec3<u32>) -> u32 {
    let is_less = select(a.z < b.z, is_wide_below(a.xy, b.xy), a.z == b.z);
    let is_unordered = params.left_kind == FLOAT && max(a.y, b.y) == 0xffffffffu;
    return select(select(select(2u, 0u, is_less), 1u, all(a == b)), 3u, is_unordered);
}

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at >= params.elements {
        return;
    }
    let own = at * params.left_words;
    let other = min(at, params.right_last) * params.right_words;
    let a = key_of(params.left_kind, params.left_words, left[own], left[own + params.left_words - 1u]);
    let b = key_of(params.right_kind, params.right_words, right[other], right[other + params.right_words - 1u]);
    let bit = select(outcome_of(a, b), (a.x + b.x) % 4u, params.operation == LOGIC);
    output[at] = select((params.operand >> bit) & 1u, a.x * params.operand + b.x, params.operation == FLATTEN);
}
