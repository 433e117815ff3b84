// The operator that most kernels need: a sum of `u32` that wraps. A kernel hands it to the block modules with
// `@publish import upsweep_gpu::block::sum::{Value, identity, combine};`, and for the look-back with the other names
// too.

alias Value = u32;

fn identity() -> Value {
    return 0u;
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier + later;
}

const EXACT = true;
const STATUS_WORDS = 2u;

fn to_status(value: Value) -> array<u32, STATUS_WORDS> {
    return array<u32, STATUS_WORDS>(value & 0xffffu, value >> 16u);
}

fn from_status(words: array<u32, STATUS_WORDS>) -> Value {
    return words[0] | (words[1] << 16u);
}
