// A predicate on elements of up to a word.

// The element that decides whether the one at `index` is kept.
fn fetch_tested(index: u32) -> u32 {
    let at = params.tested_at + index;
    // Brings the element to the top of the word. The predicate's mask clears what is below it.
    return tested[at >> params.packing] << ((~at << (5u - params.packing)) & 31u);
}

fn is_in_span(kind: u32, word: u32) -> bool {
    return order_key(kind, word & params.mask) - params.low <= params.span;
}
