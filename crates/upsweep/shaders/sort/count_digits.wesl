// The first pass of the sort: a histogram of every digit of the keys, in one read of them. Sweeps only move keys, so
// the counts hold for every sweep.
//
// The four digits of a 32-bit key are counted as a histogram counts four channels of bytes.

import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::keys::{KEY_WORDS, Key, bits_from, radix_key};
import package::elements::stored_keys::{element_of, unpack_key};
import package::histogram::counters::{clear_counters, flush_counters, increment};
import package::histogram::samples::{Rows, visit_samples};
import package::sort::buckets::{BUCKET_BITS, buckets, load_buckets, offset_in_buckets};
@publish import package::histogram::samples::CHANNELS;

@group(0) @binding(0) var<storage, read_write> input: array<Key>;
@group(0) @binding(1) var<storage, read_write> input_vectors: array<vec4<u32>>;
// 256 counts for each digit, with the lowest digit first. They must start as zeros.
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> bucket_state: array<u32>;

struct Params {
    length: Length,
    rows: Rows,
    groups: u32,
    input_offset: u32,
    counts_offset: u32,
    // The lowest of the bits that the keys are sorted by, and for 32-bit keys a mask of as many bits as those are.
    first_bit: u32,
    bit_mask: u32,
}

// How many digits count.
const SWEEPS: u32 = constants::SWEEPS;
const COPIES: u32 = constants::COPIES;
const COUNTERS = 4u * KEY_WORDS * 256u;

// Where the digits start, and how many count. A sort by buckets has only those of the bucket's number.
var<private> first_bit: u32;
var<private> digits: u32;

// A slot is one value of one digit. For 32-bit keys the four digits of a value lie side by side.
fn add_to_output(slot: u32, amount: u32) {
    atomicAdd(&counts[params.counts_offset + (slot % CHANNELS) * 256u + slot / CHANNELS], amount);
}

@if(!WIDE_KEYS && !PACKED_KEYS)
fn keys_of(word: u32) -> u32 {
    return (offset_in_buckets(radix_key(word)) >> first_bit) & params.bit_mask;
}

fn visit(value: u32, digit: u32) {
    increment(value * CHANNELS + digit);
}

// The input is bound as bytes.
@if(!WIDE_KEYS && !PACKED_KEYS)
fn count_keys(group: u32, len: u32) {
    visit_samples(group, 4u * len);
}

@if(WIDE_KEYS || PACKED_KEYS)
fn count_keys(group: u32, len: u32) {
    for (var first = group * TILE + thread; first < len; first += params.groups * TILE) {
        var keys: array<Key, ITEMS>;
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let at = params.input_offset + min(first + item * WORKGROUP, len - 1u);
            keys[item] = offset_in_buckets(radix_key(unpack_key(input[element_of(at)], at)));
        }
        for (var digit = 0u; digit < SWEEPS; digit++) { // unroll
            if digit < digits {
                count_digit(keys, digit, len - first);
            }
        }
    }
}

// `left` is the number of keys from this thread's first to the end of the input.
fn count_digit(keys: array<Key, ITEMS>, digit: u32, left: u32) {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        if item * WORKGROUP < left {
            increment(digit * 256u + (bits_from(keys[item], first_bit + 8u * digit) & 0xffu));
        }
    }
}

fn main(group: u32) {
    let is_bucketed = load_buckets();
    first_bit = select(params.first_bit, buckets.shift, is_bucketed);
    digits = select(SWEEPS, BUCKET_BITS / 8u, is_bucketed);
    clear_counters();
    workgroupBarrier();
    count_keys(group, input_length());
    workgroupBarrier();
    flush_counters();
}
