// Each workgroup zeroes one tile.
fn main(group: u32) {
    let end = min((group + 1u) * TILE, params.len);
    for (var at = group * TILE + thread; at < end; at += WORKGROUP) {
        words[params.words_at + at] = 0u;
    }
}
