// The length of a second input. Its word may lie in the binding of the first one's, counting from 1.
fn second_length() -> u32 {
    if params.second_beside != 0u {
        return min(length_word[params.second_beside - 1u], params.second_bound);
    }
    if params.second_on_gpu != 0u {
        return min(second_word[params.second_word_at], params.second_bound);
    }
    return params.second_bound;
}
