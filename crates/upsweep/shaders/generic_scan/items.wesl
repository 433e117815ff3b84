// The items of one thread of the generic scan, in a blocked arrangement: each thread has ITEMS neighbouring elements.

import upsweep_gpu::block::thread::{ITEMS, TILE, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::input_words::{has_input_vector_at, input_vector};
import upsweep_gpu::util::output_words::{has_output_vector_at, store_vector, store_word};
import package::elements::arguments::{ARGUMENT_WORDS, load_arguments};
import package::generic_scan::operator_words::{COUNT, IDENTITY, INPUT_WORDS, VALUE_WORDS, transform_words};
import package::generic_scan::value::{Value, identity, select_value, value_from};
import kernel::input;

// The length of the input.
var<private> len: u32;
// The values of this thread's elements, and later their results.
var<private> results: array<array<u32, VALUE_WORDS>, ITEMS>;

// The index of this thread's first element.
fn first_of(tile: u32) -> u32 {
    return tile * TILE + thread * ITEMS;
}

fn load_element(index: u32) -> array<u32, INPUT_WORDS> {
    var words: array<u32, INPUT_WORDS>;
    for (var word = 0u; word < INPUT_WORDS; word++) {
        words[word] = input[params.input_offset + index * INPUT_WORDS + word];
    }
    return words;
}

// The words of ITEMS elements from `first` on. Those from `end` on may be anything.
fn load_blocked(first: u32, end: u32) -> array<u32, ITEMS * INPUT_WORDS> {
    var words: array<u32, ITEMS * INPUT_WORDS>;
    let start = params.input_offset + first * INPUT_WORDS;
    if first + ITEMS <= end && has_input_vector_at(start) {
        for (var index = 0u; index < ITEMS / 4u * INPUT_WORDS; index++) {
            let loaded = input_vector(start, index);
            words[4u * index] = loaded.x;
            words[4u * index + 1u] = loaded.y;
            words[4u * index + 2u] = loaded.z;
            words[4u * index + 3u] = loaded.w;
        }
    } else if first < end {
        for (var word = 0u; word < ITEMS * INPUT_WORDS; word++) {
            words[word] = input[start + min(word, (end - first) * INPUT_WORDS - 1u)];
        }
    }
    return words;
}

fn transformed(
    element: array<u32, INPUT_WORDS>, index: u32, given: array<u32, ARGUMENT_WORDS>,
) -> array<u32, VALUE_WORDS> {
    return value_from(transform_words(element, array(params.first_index + index), given), 0u).words;
}

// Fills `results` with the values of this thread's elements, and with the identity past the end.
fn load_values(first: u32) {
    let words = load_blocked(first, select(len, 0u, COUNT));
    let given = load_arguments();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        var element: array<u32, INPUT_WORDS>;
        for (var word = 0u; word < INPUT_WORDS; word++) { // unroll
            element[word] = words[item * INPUT_WORDS + word];
        }
        // The caller's `transform` must not see the padding, since it may never end on that.
        results[item] = IDENTITY;
        if first + item < len {
            results[item] = transformed(element, first + item, given);
        }
    }
}

fn store_value(slot: u32, words: array<u32, VALUE_WORDS>) {
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        store_word(params.output_offset + slot * VALUE_WORDS + word, words[word]);
    }
}

// Writes one of `results` as an element of the output. It is picked by a chain of selects, because an index that is not
// a constant would move the whole array from registers to memory.
fn store_result(slot: u32, item: u32) {
    var result = identity();
    for (var other = 0u; other < ITEMS; other++) { // unroll
        result = select_value(result, Value(results[other], 0u), other == item);
    }
    store_value(slot, result.words);
}

fn result_word(word: u32) -> u32 {
    return results[word / VALUE_WORDS][word % VALUE_WORDS];
}

// Writes every result at its element's index.
fn store_all_results(first: u32) {
    let start = params.output_offset + first * VALUE_WORDS;
    if first + ITEMS <= len && has_output_vector_at(start) {
        for (var at = 0u; at < ITEMS * VALUE_WORDS; at += 4u) {
            store_vector(
                start, at / 4u, vec4(result_word(at), result_word(at + 1u), result_word(at + 2u), result_word(at + 3u)),
            );
        }
        return;
    }
    for (var item = 0u; item < ITEMS && first + item < len; item++) {
        store_result(first + item, item);
    }
}

// A bit for each of this thread's elements that ends a segment, given those that start one.
fn tail_flags(first: u32, heads: u32) -> u32 {
    let to_last = len - 1u - first;
    return ((heads >> 1u) | select(0u, 1u << to_last, to_last < ITEMS))
        & ((1u << min(max(len, first) - first, ITEMS)) - 1u);
}
