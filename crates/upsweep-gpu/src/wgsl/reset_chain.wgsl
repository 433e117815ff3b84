// Stores the length in the first word of the state, and clears the words after it.
fn main(group: u32) {
    let end = min((group + 1u) * TILE, params.words);
    for (var at = group * TILE + thread; at < end; at += WORKGROUP) {
        state[at] = select(0u, given_length(), at == 0u);
    }
}
