// A predicate on `tested`, whose elements may have two words.

fn open_test() {}

fn input_word(at: u32) -> u32 {
    if params.copies_tested != 0u {
        return tested[params.tested_at + at];
    }
    return input[params.input_at + at];
}

fn is_wide_in_span(index: u32) -> bool {
    let at = params.tested_at + 2u * index;
    let key = wide_order_key(params.kind, vec2(tested[at] & params.mask, tested[at + 1u] & params.mask_high));
    let above = key - vec2(params.low, params.low_high + u32(key.x < params.low));
    return !is_wide_below(vec2(params.span, params.span_high), above);
}

fn is_kept(index: u32) -> bool {
    if params.is_wide != 0u {
        return is_wide_in_span(index) != (params.inverted != 0u);
    }
    return is_in_span(params.kind, fetch_tested(index)) != (params.inverted != 0u);
}
