// A histogram of up to four interleaved channels.
//
// A fixed number of workgroups stride over the samples. Each counts its share in workgroup memory, and adds those
// counts to the output with global atomics at the end, so the output must start as zeros.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::order::wide_order_key;
import package::elements::texels::{texel_count, texel_sample};
import package::histogram::bins::{bin_of, has_bin, load_bins, wide_bin_of};
import package::histogram::samples::{PADDED, SAMPLE_KIND, Rows, order_keys, visit_samples};
@publish import package::histogram::samples::CHANNELS;
@if(CACHED) import package::histogram::cached_counters::{clear_counters, flush_counters, increment};
@if(!CACHED) import package::histogram::counters::{clear_counters, flush_counters, increment};

@group(0) @binding(0) var<storage, read_write> input: array<InputWord>;
@group(0) @binding(1) var<storage, read_write> input_vectors: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> table: array<u32>;
// All the bins of one channel, and then of the next.
@group(0) @binding(3) var<storage, read_write> counts: array<atomic<u32>>;

struct Params {
    length: Length,
    rows: Rows,
    groups: u32,
    input_offset: u32,
    counts_offset: u32,
    bins: u32,
}

// Whether samples have 64 bits.
const WIDE_SAMPLES: bool = constants::WIDE_SAMPLES;
// Whether narrower samples are looked up in `table`. Otherwise a sample's key is its bin.
const SEARCHES: bool = constants::SEARCHES;
// Whether the counters in workgroup memory are only a cache of the busiest bins.
const CACHED: bool = constants::CACHED;
const COUNTERS: u32 = constants::COUNTERS;
const COPIES: u32 = constants::COPIES;

@if(!WIDE_SAMPLES)
alias InputWord = u32;

@if(WIDE_SAMPLES)
alias InputWord = vec2<u32>;

// A slot is one bin of one channel, with the channels of a bin side by side.
fn add_to_output(slot: u32, amount: u32) {
    atomicAdd(&counts[params.counts_offset + (slot % CHANNELS) * params.bins + slot / CHANNELS], amount);
}

fn keys_of(word: u32) -> u32 {
    return order_keys(word);
}

@if(SEARCHES)
fn prepare_bins() {
    load_bins();
}

@if(!SEARCHES)
fn prepare_bins() {}

@if(SEARCHES)
fn visit(key: u32, channel: u32) {
    if has_bin(key) {
        increment(bin_of(key) * CHANNELS + channel);
    }
}

@if(!SEARCHES)
fn visit(key: u32, channel: u32) {
    increment(key * CHANNELS + channel);
}

@if(FROM_TEXTURE)
fn count_samples(group: u32, len: u32) {
    for (var index = group * WORKGROUP + thread; index < texel_count(); index += params.groups * WORKGROUP) {
        visit(keys_of(texel_sample(index)), 0u);
    }
}

@if(!WIDE_SAMPLES && !FROM_TEXTURE)
fn count_samples(group: u32, len: u32) {
    visit_samples(group, len);
}

@if(WIDE_SAMPLES)
fn count_samples(group: u32, len: u32) {
    for (var index = group * WORKGROUP + thread; index < len; index += params.groups * WORKGROUP) {
        let column = select(index, index % params.rows.stride, PADDED);
        let bin = wide_bin_of(wide_order_key(SAMPLE_KIND, input[params.input_offset + index]));
        if column < params.rows.len && bin < params.bins {
            increment(bin * CHANNELS + column % CHANNELS);
        }
    }
}

fn main(group: u32) {
    clear_counters();
    prepare_bins();
    workgroupBarrier();
    count_samples(group, input_length());
    workgroupBarrier();
    flush_counters();
}
