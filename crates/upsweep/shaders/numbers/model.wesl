// Reads a block's model, which is at the start of its payload. `model.rs` is its twin.

import upsweep_gpu::block::thread::thread;
import package::numbers::mapping::{DICTIONARY, MODEL_WORDS, SCALED, Mapping, mapping};
import package::numbers::number::{CELL_WORDS, ZERO, Number, per_cell, wrapped};
import kernel::model_word;

// The most differences along a row, and across rows.
const MOST_ALONG = 5u;
const MOST_ACROSS = 2u;

struct Predictor {
    // How often differences are taken, along a row and across rows, and from how many numbers back.
    orders: vec2<u32>,
    strides: vec2<u32>,
}

var<workgroup> shared_words: vec4<u32>;

// Returns the first thread's words to all. The result counts as uniform, so barriers may depend on it.
fn broadcast(words: vec4<u32>) -> vec4<u32> {
    if thread == 0u {
        shared_words = words;
    }
    return workgroupUniformLoad(&shared_words);
}

fn all_agree(condition: bool) -> bool {
    return broadcast(vec4(u32(condition))).x != 0u;
}

fn model_pair(at: u32) -> Number {
    return Number(model_word(at), model_word(at + 1u));
}

// Sets `mapping`, but for its inverse. Every thread must call it.
fn read_model() -> Predictor {
    let words = broadcast(vec4(model_word(0u), model_word(1u), model_word(2u), 0u));
    let pairs = broadcast(vec4(model_pair(3u), model_pair(5u)));
    let fill = MODEL_WORDS;
    mapping = Mapping(
        (words.x >> 8u) & 0xffu, pairs.xy, pairs.zw, ZERO, wrapped(model_pair(fill)),
        wrapped(model_pair(fill + 2u)),
    );
    return Predictor(vec2((words.x >> 16u) & 0xffu, words.x >> 24u), words.yz);
}

fn model_words() -> u32 {
    let entries = (mapping.factor.x + per_cell - 1u) / per_cell * CELL_WORDS;
    return MODEL_WORDS + select(select(0u, entries, mapping.kind == DICTIONARY), 4u, mapping.kind >= SCALED);
}
