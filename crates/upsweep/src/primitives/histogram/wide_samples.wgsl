// Calls `visit(bin, channel)` for every sample of two words that has a bin.
//
// `table` holds how many thresholds follow, and from TABLE_HEADER on those: the lowest key that reaches
// each bin, and then the lowest past the last. The ones that no key reaches are left out.

fn thresholds_reached(key: vec2<u32>) -> u32 {
    var low = 0u;
    var high = table[0];
    while low < high {
        let middle = (low + high) / 2u;
        let at = TABLE_HEADER + 2u * middle;
        if is_wide_below(key, vec2(table[at], table[at + 1u])) {
            high = middle;
        } else {
            low = middle + 1u;
        }
    }
    return low;
}

fn visit_samples(group: u32) {
    let len = given_length();
    for (var index = group * WORKGROUP + thread; index < len; index += params.groups * WORKGROUP) {
        let column = select(index, index % params.stride, PADDED);
        let bin = thresholds_reached(wide_order_key(KIND, input[params.input_at + index])) - 1u;
        if column < params.row_len && bin < params.bins {
            visit(bin, column % CHANNELS);
        }
    }
}
