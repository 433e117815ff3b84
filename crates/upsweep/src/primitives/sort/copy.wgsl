// Each workgroup copies one tile.
fn main(group: u32) {
    let end = min((group + 1u) * TILE, given_length() * params.words);
    for (var at = group * TILE + thread; at < end; at += WORKGROUP) {
        copy[params.copy_at + at] = source[params.source_at + at];
    }
}
