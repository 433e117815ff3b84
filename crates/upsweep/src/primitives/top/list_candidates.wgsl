// One thread lists one key of the chosen blocks, which are in input order. Past the length, it has the last rank.
fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at < params.candidates {
        let index = chosen[at / params.block] * params.block + at % params.block;
        let len = given_length();
        ranks[at] = select(LAST_RANK, rank_of(keys[params.keys_at + min(index, max(len, 1u) - 1u)]), index < len);
        indices[at] = index;
    }
}
