// The one pass of top K over all keys: it finds the best key of each block of neighbouring keys.
//
// The K best keys must all lie in the K blocks whose best keys are best. So the plan chooses K blocks by what is found
// here, and then looks only at their keys. A few neighbouring threads share each block, and no block spans two rows.

import upsweep_gpu::block::thread::{ITEMS, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::input_words::{has_input_vector_at, input_vector};
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::keys::{KEY_WORDS, LAST_KEY, PACKED_KEYS, Key, is_below, key_from, radix_key};
import package::elements::stored_keys::{element_of, unpack_key};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> input_vectors: array<vec4<u32>>;
// The lowest radix key of each block. A block past the length gets LAST_KEY.
@group(0) @binding(2) var<storage, read_write> radix_keys: array<Key>;
// For a single row that is finished by sorting: how many blocks, chosen blocks and candidates the length makes.
@group(0) @binding(3) var<storage, read_write> counts: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    input_offset: u32,
    row_len: u32,
    block_len: u32,
    blocks_per_row: u32,
    blocks: u32,
    threads_per_block: u32,
    top: u32,
}

var<workgroup> found: array<Key, WORKGROUP>;

fn better(a: Key, b: Key) -> Key {
    return select(a, b, is_below(b, a));
}

// The best key that lies in one word.
fn best_of_word(word: u32) -> Key {
    return better(radix_key(unpack_key(Key(word), 0u)), radix_key(unpack_key(Key(word), 1u)));
}

fn best_of_vector(words: vec4<u32>) -> Key {
    if KEY_WORDS == 2u {
        return better(radix_key(key_from(words.x, words.y)), radix_key(key_from(words.z, words.w)));
    }
    let pair = better(best_of_word(words.x), best_of_word(words.y));
    return better(pair, better(best_of_word(words.z), best_of_word(words.w)));
}

// The best of this thread's share of a block.
fn best_of_share(block: u32, lane: u32) -> Key {
    let row = block / params.blocks_per_row;
    let first = row * params.row_len + block % params.blocks_per_row * params.block_len;
    let end = min((row + 1u) * params.row_len, input_length());
    // The offset counts words, or packed keys.
    let offset = params.input_offset + first * KEY_WORDS;
    let start = element_of(offset);
    let vectors = element_of(params.block_len * KEY_WORDS) / 4u;
    let is_whole_vectors = !PACKED_KEYS || (offset % 2u == 0u && vectors > 0u);
    let stride = params.threads_per_block;
    var best = LAST_KEY;
    if first + params.block_len <= end && is_whole_vectors && has_input_vector_at(start) {
        for (var index = lane; index < vectors; index += ITEMS * stride) {
            for (var item = 0u; item < ITEMS; item++) { // unroll
                best = better(best, best_of_vector(input_vector(start, min(index + item * stride, vectors - 1u))));
            }
        }
        return best;
    }
    for (var index = first + lane; index < min(first + params.block_len, end); index += stride) {
        let at = params.input_offset + index * KEY_WORDS;
        let element = key_from(input[element_of(at)], input[element_of(at) + KEY_WORDS - 1u]);
        best = better(best, radix_key(unpack_key(element, at)));
    }
    return best;
}

fn main(group: u32) {
    let block = (group * WORKGROUP + thread) / params.threads_per_block;
    var best = best_of_share(block, thread % params.threads_per_block);
    found[thread] = best;
    workgroupBarrier();
    if thread % params.threads_per_block == 0u && block < params.blocks {
        for (var lane = 1u; lane < params.threads_per_block; lane++) {
            best = better(best, found[thread + lane]);
        }
        radix_keys[block] = best;
    }
    if group == 0u && thread == 0u {
        let blocks = (input_length() + params.block_len - 1u) / params.block_len;
        counts[0] = blocks;
        counts[1] = min(blocks, params.top);
        counts[2] = min(blocks, params.top) * params.block_len;
    }
}
