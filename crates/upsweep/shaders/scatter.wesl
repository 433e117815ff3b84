// Puts each element at its index. Of elements with the same index the last one wins, as it does in a serial loop, and
// an index past the output is passed over.
//
// Plain writes would race, and could even mix the words of two elements. So it takes three dispatches: the first clears
// the winner of each place that will be written, the second finds the winners with an atomic maximum, and in the third
// each thread copies one word of a winner.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::moves::{Word, copy_unit};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> indices: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<Word>;
@group(0) @binding(3) var<storage, read_write> winners: array<atomic<u32>>;

struct Params {
    length: Length,
    groups: u32,
    input_offset: u32,
    indices_offset: u32,
    output_offset: u32,
    output_len: u32,
    // Which of the three dispatches this is, from 0.
    round: u32,
}

// The words of an element. A 16-bit float counts as one.
const WORDS: u32 = constants::WORDS;

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    let element = select(at, at / WORDS, params.round == 2u);
    if element >= input_length() {
        return;
    }
    let index = indices[params.indices_offset + element];
    if index >= params.output_len {
        return;
    }
    if params.round == 0u {
        atomicStore(&winners[index], 0u);
    } else if params.round == 1u {
        atomicMax(&winners[index], element);
    } else if atomicLoad(&winners[index]) == element {
        copy_unit(params.input_offset + at, params.output_offset + index * WORDS + at % WORDS);
    }
}
