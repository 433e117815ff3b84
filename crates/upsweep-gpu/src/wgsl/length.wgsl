// The number of elements to work on, whether the host gave it or an earlier step wrote it.
fn given_length() -> u32 {
    if params.length_on_gpu != 0u {
        return min(length_word[params.length_word_at], params.length_bound);
    }
    return params.length_bound;
}
