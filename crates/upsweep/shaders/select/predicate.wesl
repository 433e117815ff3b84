// A built-in predicate on the elements of the kernel's binding `tested`.
//
// Every predicate is `order_key(element & mask) - low <= span`, or its opposite. So one kernel runs them all, and a
// threshold can change from frame to frame with no compiling. The kernel's `Params` has it as `predicate`.

import upsweep_gpu::util::dispatch::params;
import package::elements::order::{is_wide_below, order_key, wide_order_key};
import kernel::tested;

struct Predicate {
    // Each has its low word first. An element narrower than a word is tested in that word's top bits.
    @align(16) mask: vec2<u32>,
    low: vec2<u32>,
    span: vec2<u32>,
    kind: u32,
    is_inverted: u32,
    is_wide: u32,
    // The base-2 logarithm of the number of elements in a word of `tested`.
    packing: u32,
}

// The element at `index`, in the top bits of a word. The predicate's mask clears what is below it.
fn load_tested(index: u32) -> u32 {
    let at = params.tested_offset + index;
    return tested[at >> params.predicate.packing] << ((~at << (5u - params.predicate.packing)) & 31u);
}

// `kind` is a parameter so that a caller can branch on it once, outside its loop.
fn is_in_span(kind: u32, word: u32) -> bool {
    return order_key(kind, word & params.predicate.mask.x) - params.predicate.low.x <= params.predicate.span.x;
}

fn is_wide_in_span(index: u32) -> bool {
    let at = params.tested_offset + 2u * index;
    let key = wide_order_key(params.predicate.kind, vec2(tested[at], tested[at + 1u]) & params.predicate.mask);
    let above = key - params.predicate.low - vec2(0u, u32(key.x < params.predicate.low.x));
    return !is_wide_below(params.predicate.span, above);
}

// Whether the element at `index` passes, whatever its width.
fn passes(index: u32) -> bool {
    if params.predicate.is_wide != 0u {
        return is_wide_in_span(index) != (params.predicate.is_inverted != 0u);
    }
    return is_in_span(params.predicate.kind, load_tested(index)) != (params.predicate.is_inverted != 0u);
}
