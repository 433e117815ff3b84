// Turns the operator into a segmented one, and gives the block modules what they need of it.
//
// A value covers a range of elements, and carries the number of segments that start in that range. Its words stand for
// the last of those segments, or for the whole range if there are none. Combining such values is still associative, so
// an ordinary scan of them scans every segment, whatever their sizes. Blelloch, "Prefix Sums and Their Applications"
// (1990), describes the construction.

import upsweep_gpu::block::tile_state::{FLAG_SHIFT, PAYLOAD};
import upsweep_gpu::util::dispatch::rounding_barrier;
import package::generic_scan::operator_words::{EXACT, IDENTITY, VALUE_WORDS, combine_words};
import kernel::SEGMENTED;

struct Value {
    words: array<u32, VALUE_WORDS>,
    // The segment heads in the range.
    heads: u32,
}

fn identity() -> Value {
    return Value(IDENTITY, 0u);
}

fn combine(earlier: Value, later: Value) -> Value {
    let joined = value_from(combine_words(earlier.words, later.words), 0u);
    if !SEGMENTED {
        return joined;
    }
    return Value(select_value(joined, later, later.heads > 0u).words, earlier.heads + later.heads);
}

// Where an operator rounds, no compiler may merge what made these words with what uses them.
fn value_from(words: array<u32, VALUE_WORDS>, heads: u32) -> Value {
    var value = Value(words, heads);
    if !EXACT {
        for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
            value.words[word] = rounding_barrier(words[word]);
        }
    }
    return value;
}

fn select_value(otherwise: Value, chosen: Value, condition: bool) -> Value {
    var selected = Value(array<u32, VALUE_WORDS>(), select(otherwise.heads, chosen.heads, condition));
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        selected.words[word] = select(otherwise.words[word], chosen.words[word], condition);
    }
    return selected;
}

fn shuffle_up(value: Value, distance: u32) -> Value {
    var moved = Value();
    if SEGMENTED {
        moved.heads = subgroupShuffleUp(value.heads, distance);
    }
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        moved.words[word] = subgroupShuffleUp(value.words[word], distance);
    }
    return moved;
}

// A tile's status has the low 29 bits of each word, then a word with all their top three bits, and then the heads.
const STATUS_WORDS = VALUE_WORDS + 1u + u32(SEGMENTED);

fn to_status(value: Value) -> array<u32, STATUS_WORDS> {
    var status: array<u32, STATUS_WORDS>;
    status[STATUS_WORDS - 1u] = value.heads;
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        status[word] = value.words[word] & PAYLOAD;
        status[VALUE_WORDS] |= (value.words[word] >> FLAG_SHIFT) << (3u * word);
    }
    return status;
}

fn from_status(status: array<u32, STATUS_WORDS>) -> Value {
    var value = Value(array<u32, VALUE_WORDS>(), select(0u, status[STATUS_WORDS - 1u], SEGMENTED));
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        value.words[word] = status[word] | ((status[VALUE_WORDS] >> (3u * word)) << FLAG_SHIFT);
    }
    return value;
}
