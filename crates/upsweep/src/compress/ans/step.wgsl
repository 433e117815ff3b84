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

// Integer division is slow, and so is turning a float into an integer. The quotient is below 2^19, so
// with all the error that WGSL allows, the one read off a float's bits is off by one at most.
fn push(state: u32, symbol: Pushing) -> u32 {
    let frequency = symbol.range >> 19u;
    let guess = bitcast<u32>(fma(f32(state), symbol.scale, 0x1p23f)) - bitcast<u32>(0x1p23f);
    let rest = i32(state - guess * frequency);
    let quotient = guess + u32((rest >> 31u) - ((i32(frequency) - 1 - rest) >> 31u));
    return state + quotient * (SLOTS - frequency) + symbol.range % SLOTS;
}

// What `pop` needs of a symbol.
struct Popping {
    // The frequency less SLOTS, wrapped.
    @align(8) factor: u32,
    start: u32,
}

fn popping(start: u32, frequency: u32) -> Popping {
    return Popping(frequency - SLOTS, start);
}

fn end_of(symbol: Popping) -> u32 {
    return symbol.start + symbol.factor + SLOTS;
}

// The state without the symbol that owns slot `state % SLOTS`. Below LOWEST_STATE it needs a word.
fn pop(state: u32, symbol: Popping) -> u32 {
    return symbol.factor * (state / SLOTS) + (state - symbol.start);
}

// Where this thread's word goes among those of one step.
fn place_among(votes: u32) -> u32 {
    return countOneBits(votes * ((1u << (LANES - 1u - thread % LANES)) << 1u));
}
