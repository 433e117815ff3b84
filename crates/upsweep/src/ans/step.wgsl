// The rANS coding step, both ways. A team of LANES threads has a state each, and one sequence of words.

// What `push` needs of a symbol.
struct Pushing {
    // The frequency from bit 19, where a state must stay below it, and the start.
    range: u32,
    // A little under 1 / frequency.
    scale: f32,
}

fn pushing(start: u32, frequency: u32) -> Pushing {
    return Pushing((frequency << 19u) | start, (1.0 - 0x1p-20f) / f32(max(frequency, 1u)));
}

// Whether a state must give up its low 16 bits before it takes the symbol.
fn is_full(state: u32, symbol: Pushing) -> bool {
    return (state | 0x7ffffu) >= symbol.range;
}

// Integer division is slow. The quotient is below 2^19, so with all the error that WGSL allows, the
// float one is either right or one short.
fn push(state: u32, symbol: Pushing) -> u32 {
    let frequency = symbol.range >> 19u;
    let quotient = u32(f32(state) * symbol.scale);
    let short = u32(state - quotient * frequency >= frequency);
    return state + (quotient + short) * (SLOTS - frequency) + symbol.range % SLOTS;
}

// The state without the symbol that owns slot `state % SLOTS`. Below LOWEST_STATE it needs a word.
fn pop(state: u32, start: u32, frequency: u32) -> u32 {
    return frequency * (state / SLOTS) + state % SLOTS - start;
}

// Where this thread's word goes among those of one step.
fn place_among(votes: u32) -> u32 {
    return countOneBits(votes & ((1u << (thread % LANES)) - 1u));
}

// The bytes of a block of `len` that this thread's team has, from `stream_start()` on.
fn stream_len(len: u32) -> u32 {
    return min(len - min(stream_start(), len), STREAM_LEN);
}

fn stream_start() -> u32 {
    return thread / LANES * STREAM_LEN;
}

// Every team takes as many turns as the first, since without subgroups a step has a barrier.
fn most_rows(len: u32) -> u32 {
    return (min(len, STREAM_LEN) + ROW_LEN - 1u) / ROW_LEN;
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
