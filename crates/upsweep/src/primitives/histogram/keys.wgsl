// The order keys of the samples packed in a word.
fn keys_of(word: u32) -> u32 {
    if SAMPLE_BITS == 32u {
        return order_key(KIND, word);
    }
    return word ^ (KEY_BIAS * (0xffffffffu / SAMPLE_MASK));
}
