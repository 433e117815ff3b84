// Decodes what `encode.wesl` wrote. No run crosses the end of a block, so workgroups need nothing from each other. Each
// takes a few blocks, whose pairs lie one after another. The offsets are not trusted, and are clamped to the pairs.

import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::input_bytes::ITEM_BYTES;
import upsweep_gpu::util::length::{Length, input_length};
import upsweep_gpu::util::output_words::{has_output_vector_at, store_vector};
import package::rle::block_decode::decode_runs;
@publish import upsweep_gpu::block::sum::{Value, combine, identity};
@if(PACKED) @publish import package::rle::packed_output::{open_output, store_decoded};

@group(0) @binding(0) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(1) var<storage, read_write> pairs: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;
@group(0) @binding(3) var<storage, read_write> output_vectors: array<vec4<u32>>;

struct Params {
    // The number of values.
    length: Length,
    groups: u32,
    offsets_offset: u32,
    pairs_offset: u32,
    output_offset: u32,
    block_size: u32,
    blocks_per_group: u32,
    pair_words: u32,
}

// Whether elements are narrower than a word. Threads then share words, which takes atomics.
const PACKED: bool = constants::PACKED;

@if(PACKED)
alias OutputWord = atomic<u32>;

@if(!PACKED)
alias OutputWord = u32;

// This workgroup's first word of the pairs, its number of runs, and its number of values.
var<workgroup> share: vec3<u32>;

var<private> first_pair_word: u32;
var<private> first_output_word: u32;

fn load_run(run: u32) -> vec2<u32> {
    let at = params.pairs_offset + first_pair_word + 2u * run;
    return vec2(pairs[at], pairs[at + 1u]);
}

@if(!PACKED)
fn open_output(width: u32, start: u32, len: u32) {
    first_output_word = params.output_offset + start / 4u;
}

@if(!PACKED)
fn store_decoded(index: u32, values: vec4<u32>, wanted: vec4<bool>) {
    if all(wanted) && has_output_vector_at(first_output_word) {
        store_vector(first_output_word, index / 4u, values);
        return;
    }
    for (var word = 0u; word < 4u; word++) { // unroll
        if wanted[word] {
            output[first_output_word + index + word] = values[word];
        }
    }
}

fn main(group: u32) {
    let first_block = group * params.blocks_per_group;
    let start = first_block * params.block_size;
    if thread == 0u {
        let len = min(max(input_length(), start) - start, params.blocks_per_group * params.block_size);
        let blocks = (len + params.block_size - 1u) / params.block_size;
        let end = min(offsets[params.offsets_offset + first_block + blocks], params.pair_words);
        let first = min(offsets[params.offsets_offset + first_block], end);
        share = vec3(first, min((end - first) / 2u, len), len);
    }
    let own = workgroupUniformLoad(&share);
    first_pair_word = own.x;
    open_output(ITEM_BYTES, start * ITEM_BYTES, own.z * ITEM_BYTES);
    _ = decode_runs(own.y, own.z);
}
