// How a block is cut into streams, and what its payload takes.

// The bytes of a block of `len` that this thread's team has, from `stream_start()` on. All teams
// take as many turns as the first, since without subgroups a step has a barrier.
fn stream_len(len: u32) -> u32 {
    return min(len - min(stream_start(), len), STREAM_LEN);
}

fn stream_start() -> u32 {
    return thread / LANES * STREAM_LEN;
}

fn stream_count(len: u32) -> u32 {
    return (len + STREAM_LEN - 1u) / STREAM_LEN;
}

// The bitmap, and a half word for each symbol present and each stream.
fn table_words(present: u32, len: u32) -> u32 {
    return SYMBOLS / 32u + (present + stream_count(len) + 1u) / 2u;
}

fn stream_words(halves: u32) -> u32 {
    return LANES + (halves + 1u) / 2u;
}
