// What the tiles of a compaction hand on: how many items they keep. No input is long enough for a count to need more
// than the 29 bits of one status word.

@publish import upsweep_gpu::block::sum::{EXACT, Value, combine, identity};

const STATUS_WORDS = 1u;

fn to_status(count: Value) -> array<u32, STATUS_WORDS> {
    return array<u32, STATUS_WORDS>(count);
}

fn from_status(words: array<u32, STATUS_WORDS>) -> Value {
    return words[0];
}
