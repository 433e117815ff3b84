// How a block of bytes is cut into streams, one for each warp, and how many words its payload takes.
// `docs/format.md` defines the bytes.

import upsweep_gpu::block::thread::thread;
import package::rans::step::LANES;

const SYMBOLS = 256u;
// The bytes in a full stream.
const STREAM_LEN = 16384u;
// The bytes that a warp codes from one word for each lane.
const ROW_LEN = 4u * LANES;

// How many bytes of a block of `len` this thread's warp has, from `stream_start()` on. A warp with fewer must still
// take as many steps as the first, since without subgroups each step has a workgroup barrier.
fn stream_len(len: u32) -> u32 {
    return min(len - min(stream_start(), len), STREAM_LEN);
}

fn stream_start() -> u32 {
    return thread / LANES * STREAM_LEN;
}

fn stream_count(len: u32) -> u32 {
    return (len + STREAM_LEN - 1u) / STREAM_LEN;
}

// A table is a bitmap of the symbols that occur, and then a half word for each of those and for each stream.
fn table_words(present: u32, len: u32) -> u32 {
    return SYMBOLS / 32u + (present + stream_count(len) + 1u) / 2u;
}

// A stream is its final states, and then its half words.
fn stream_words(halves: u32) -> u32 {
    return LANES + (halves + 1u) / 2u;
}
