// The first of a reduction's two dispatches.
//
// A fixed number of workgroups stride over the tiles. Each thread accumulates its own items in registers, so the
// workgroup reduces only once, at the end. No atomics are used, so floats are added in the same order on every run.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::input_bytes::open_input_bytes;
import upsweep_gpu::util::length::{Length, input_length};
import upsweep_gpu::util::tile::{ROWS, first_item, items, load_tile};
import package::elements::halves::as_word;
import package::elements::texels::{texel_count, texel_sample};
import package::reduce::accumulator::value_of;
@if(!HALVES) @publish import upsweep_gpu::util::input_words::{can_load_vectors, load_item, load_vector};
@if(HALVES) @publish import upsweep_gpu::util::input_bytes::{can_load_vectors, load_item, load_vector};
@publish import package::reduce::accumulator::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> input_vectors: array<vec4<u32>>;
// A value for each workgroup.
@group(0) @binding(2) var<storage, read_write> partials: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    input_offset: u32,
}

@if(!HALVES)
fn open_input(len: u32) {}

@if(HALVES)
fn open_input(len: u32) {
    open_input_bytes(0u, 2u * len);
}

fn reduce_items(tile: u32, len: u32) -> Value {
    var sum = identity();
    for (var row = 0u; row < ROWS; row++) {
        for (var word = 0u; word < 4u; word++) {
            let index = first_item(tile, row) + word;
            sum = combine(sum, select(identity(), value_of(as_word(items[row][word]), index), index < len));
        }
    }
    return sum;
}

@if(!FROM_TEXTURE)
fn reduce_share(group: u32) -> Value {
    let len = input_length();
    open_input(len);
    var own = identity();
    for (var tile = group; tile * TILE < len; tile += params.groups) {
        load_tile(tile, len, 0u);
        own = combine(own, reduce_items(tile, len));
    }
    return own;
}

@if(FROM_TEXTURE)
fn reduce_share(group: u32) -> Value {
    var own = identity();
    for (var index = group * WORKGROUP + thread; index < texel_count(); index += params.groups * WORKGROUP) {
        own = combine(own, value_of(texel_sample(index), index));
    }
    return own;
}

fn main(group: u32) {
    let aggregate = block_reduce(reduce_share(group));
    if thread < 4u {
        partials[group * 4u + thread] = aggregate[thread];
    }
}
