// Draws a sample of a block's keys, and sorts keys. `choose.rs` is its twin.

import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import package::numbers::areas::{MODEL, area, number_count};
import package::numbers::mapping::MODEL_WORDS;
import package::numbers::model::broadcast;
import package::numbers::number::{CELL_WORDS, WIDE, Number, is_less};
import kernel::coded;

const SAMPLES = 1024u;
const PER_THREAD = SAMPLES / WORKGROUP;
// The first samples, from which a centre and a common value are taken.
const PROBES = 32u;

// A list of keys, one to a cell, is either in this array or in the place of the block's dictionary.
const IN_SAMPLE = false;
const IN_DICTIONARY = true;
var<workgroup> sample_words: array<u32, SAMPLES * CELL_WORDS>;

// Each sample is at a random place in its own share of the block. The probes' shares are spread over all of it.
fn place_of(number: u32, draw: u32) -> u32 {
    let share = number % PROBES * (SAMPLES / PROBES) + number / PROBES;
    let mixed = (number + 1u + draw * SAMPLES) * 0x9e3779b9u;
    let random = ((mixed ^ (mixed >> 15u)) * 0x85ebca6bu) >> 17u;
    return (share * number_count + ((random * number_count) >> 15u)) / SAMPLES;
}

fn listed_key(list: bool, index: u32) -> Number {
    return Number(listed_word(list, index, 0u), select(0u, listed_word(list, index, CELL_WORDS - 1u), WIDE));
}

fn listed_word(list: bool, index: u32, word: u32) -> u32 {
    var found: u32;
    if list == IN_DICTIONARY {
        found = atomicLoad(&coded[area + MODEL + MODEL_WORDS + index * CELL_WORDS + word]);
    } else {
        found = sample_words[word * SAMPLES + index];
    }
    return found;
}

fn set_listed_key(list: bool, index: u32, key: Number) {
    for (var word = 0u; word < CELL_WORDS; word++) { // unroll
        if list == IN_DICTIONARY {
            atomicStore(&coded[area + MODEL + MODEL_WORDS + index * CELL_WORDS + word], key[word]);
        } else {
            sample_words[word * SAMPLES + index] = key[word];
        }
    }
}

fn list_barrier(list: bool) {
    if list == IN_DICTIONARY {
        storageBarrier();
    } else {
        workgroupBarrier();
    }
}

// This is Batcher's bitonic sort, in the form where every comparison puts the lesser key first. Places past the end
// then never change, so the length need not be a power of two. Every thread must call it.
fn sort_list(list: bool, len: u32) {
    list_barrier(list);
    // The sample is always full, which spares its sort the tests of the length.
    let is_full = list == IN_SAMPLE;
    let pairs = select(1u << firstLeadingBit(max(len, 2u) - 1u), SAMPLES / 2u, is_full);
    for (var run = 1u; run < len; run *= 2u) {
        for (var distance = run; distance > 0u; distance /= 2u) {
            for (var first = 0u; first < pairs; first += WORKGROUP) {
                let low = 2u * (first + thread) - ((first + thread) & (distance - 1u));
                let high = low ^ select(distance, 2u * run - 1u, distance == run);
                if is_full || high < len {
                    let one = listed_key(list, low);
                    let other = listed_key(list, high);
                    if is_less(other, one) {
                        set_listed_key(list, low, other);
                        set_listed_key(list, high, one);
                    }
                }
            }
            list_barrier(list);
        }
    }
}

// Drops the repeats from the sorted sample, and returns how many keys are left. Every thread must call it.
fn keep_distinct() -> u32 {
    var keys: array<Number, PER_THREAD>;
    var kept = 0u;
    for (var item = 0u; item < PER_THREAD; item++) { // unroll
        let index = thread * PER_THREAD + item;
        keys[item] = listed_key(IN_SAMPLE, index);
        kept |= u32(index == 0u || any(keys[item] != listed_key(IN_SAMPLE, max(index, 1u) - 1u))) << item;
    }
    let scanned = block_scan(countOneBits(kept));
    for (var item = 0u; item < PER_THREAD; item++) { // unroll
        if (kept >> item) % 2u == 1u {
            set_listed_key(IN_SAMPLE, scanned.exclusive + countOneBits(kept % (1u << item)), keys[item]);
        }
    }
    return broadcast(vec4(scanned.aggregate)).x;
}

fn distinct_key(index: u32) -> Number {
    return listed_key(IN_SAMPLE, index);
}
