// The adapter's own f64.

fn as_f64(words: array<u32, VALUE_WORDS>) -> f64 {
    return bitcast<f64>((u64(words[1]) << 32u) | u64(words[0]));
}

fn combine_words(earlier: array<u32, VALUE_WORDS>, later: array<u32, VALUE_WORDS>) -> array<u32, VALUE_WORDS> {
    let bits = bitcast<u64>(as_f64(earlier) + as_f64(later));
    return array(u32(bits), u32(bits >> 32u));
}
