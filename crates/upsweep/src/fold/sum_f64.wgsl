// The adapter's own f64.

fn as_f64(words: Words) -> f64 {
    return bitcast<f64>((u64(words[1]) << 32u) | u64(words[0]));
}

fn user_combine_words(earlier: Words, later: Words) -> Words {
    let bits = bitcast<u64>(as_f64(earlier) + as_f64(later));
    return Words(u32(bits), u32(bits >> 32u));
}
