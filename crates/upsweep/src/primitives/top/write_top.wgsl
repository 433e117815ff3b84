// One thread writes one of the first keys, and its index.
fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at < min(params.top, given_length()) {
        top_keys[params.top_keys_at + at] = keys[params.keys_at + indices[at]];
        top_indices[params.top_indices_at + at] = indices[at];
    }
}
