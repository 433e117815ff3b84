// One step of interleaved rANS, in both directions. The compressor and the video codec share it.
//
// A logical warp of LANES threads has a state each, and one sequence of 16-bit words between them. In each step the
// threads that must give or take a word vote, and the ballot tells each one where its word lies. So a warp codes 32
// symbols at once, and the stream needs no offsets inside it.
// Duda, "Asymmetric numeral systems" (2013), and Giesen, "Interleaved entropy coders" (2014).

import upsweep_gpu::block::thread::thread;

const LANES = 32u;
// The frequencies of a table add up to this.
const SLOTS = 4096u;
// The frequencies of a coarse table are multiples of this, which lets a decoder use less memory for it.
const COARSE_UNIT = 4u;
// A state is at least this, and below 2^31.
const LOWEST_STATE = 32768u;

// What `encode_step` needs of a symbol.
struct EncoderSymbol {
    // The first slot in the low bits, and the frequency from bit 19 up. There it is also the limit of a state.
    @align(8) range: u32,
    // A little under 1 / frequency.
    scale: f32,
}

fn encoder_symbol(start: u32, frequency: u32) -> EncoderSymbol {
    return EncoderSymbol((frequency << 19u) | start, (1.0 - 1.0 / 1048576.0) / f32(max(frequency, 1u)));
}

// Whether a state must give up its low 16 bits before it takes the symbol.
fn is_full(state: u32, symbol: EncoderSymbol) -> bool {
    return (state | 0x7ffffu) >= symbol.range;
}

// Adds a symbol to a state that is not full. Integer division is slow, and so is turning a float into an integer. But
// the quotient is below 2^19, so with all the error that WGSL allows, the one that is read off a float's bits is off by
// one at most, and the remainder corrects it.
fn encode_step(state: u32, symbol: EncoderSymbol) -> u32 {
    let frequency = symbol.range >> 19u;
    let guess = bitcast<u32>(fma(f32(state), symbol.scale, 0x1p23f)) - bitcast<u32>(0x1p23f);
    let rest = i32(state - guess * frequency);
    let quotient = guess + u32((rest >> 31u) - ((i32(frequency) - 1 - rest) >> 31u));
    return state + quotient * (SLOTS - frequency) + symbol.range % SLOTS;
}

// How many lower lanes of this thread's warp have voted, which is where its word goes among those of one step. It
// multiplies because NVIDIA's shifts and masks share one unit, which bounds the decoder.
fn rank_in_ballot(votes: u32) -> u32 {
    return countOneBits(votes * ((1u << (LANES - 1u - thread % LANES)) << 1u));
}
