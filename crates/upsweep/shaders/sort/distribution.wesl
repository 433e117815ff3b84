// Ranks the keys of one tile, stably, by distributing them over bins (Dobosiewicz, "Sorting by distributive
// partitioning", 1978). A radix sort needs a pass for each digit. This nearly always needs one or two in all, whatever
// the width of the keys. The tile may hold many segments, and each key stays within its own.
//
// A key becomes a binary fraction, which says where it lies between the lowest key and the highest. A range of n keys
// is cut into n bins, and a key goes to the bin that is the whole part of n times its fraction. The fractional part
// says where it lies within that bin, so a crowded bin can be cut up in the same way. Once all bins are small, each key
// counts the lower ones in its bin.
//
// No bit is lost in these products. The first one also adds the key's index, in the room that multiplying by n has
// made. So all fractions in a bin differ, equal keys keep their order, and the order in which atomics land cannot show.
//
// Items are in a striped arrangement: a thread's item i is the tile's slot `i * WORKGROUP + thread`.

import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import package::elements::keys::{KEY_WORDS, WIDE_KEYS, Key, is_below, key_from};

// A bin with more keys than this is crowded.
const SMALL_BIN = 16u;
// Each round takes at least four bits from the fractions in a crowded bin, so after this many there is none.
const MAX_ROUNDS = 2u + 8u * KEY_WORDS;

// It holds the bins' counters, and then whatever is on its way from one thread to another. A second word goes TILE
// further on.
var<workgroup> exchange: array<atomic<u32>, TILE * KEY_WORDS>;
// The largest of each word of the tile's keys, and of its complement.
var<workgroup> extremes: array<atomic<u32>, 2u * KEY_WORDS>;
var<workgroup> rounds_needed: atomic<u32>;

// The slots of each item's bin, as made by `slot_range`. The kernel sets them to those of the item's segment.
var<private> bins: array<u32, ITEMS>;
// Each item's slot once the tile is sorted. Until then it is a number below the length of the item's bin.
var<private> ranks: array<u32, ITEMS>;
var<private> fractions: array<Key, ITEMS>;

fn slot_of(item: u32) -> u32 {
    return item * WORKGROUP + thread;
}

fn slot_range(start: u32, len: u32) -> u32 {
    return start | (len << 16u);
}

fn start_of(range: u32) -> u32 {
    return range & 0xffffu;
}

fn len_of(range: u32) -> u32 {
    return range >> 16u;
}

// Makes the first `count` slots one segment. Each later slot is a segment by itself, and so stays where it is.
fn set_one_segment(count: u32) {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        bins[item] = select(slot_range(slot_of(item), 1u), slot_range(0u, count), slot_of(item) < count);
    }
}

fn store_in_slot(slot: u32, key: Key) {
    for (var word = 0u; word < KEY_WORDS; word++) { // unroll
        atomicStore(&exchange[word * TILE + slot], vec2<u32>(key)[word]);
    }
}

fn key_in_slot(slot: u32) -> Key {
    return key_from(atomicLoad(&exchange[slot]), atomicLoad(&exchange[(KEY_WORDS - 1u) * TILE + slot]));
}

// Sets a counter for each slot to zero. It is a workgroup barrier.
fn clear_counters() {
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        atomicStore(&exchange[slot_of(item)], 0u);
    }
    workgroupBarrier();
}

// For a scan, each thread looks after ITEMS neighbouring counters. This returns the sum of all that come before those.
// It is a workgroup barrier.
fn sum_of_earlier_counters() -> u32 {
    workgroupBarrier();
    var sum = 0u;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        sum += atomicLoad(&exchange[thread * ITEMS + item]);
    }
    return block_scan(sum).exclusive;
}

// Takes a key from between `low` and `high`, and shifts out the leading bits that no such key needs.
@if(!WIDE_KEYS)
fn fraction_between(key: Key, low: Key, high: Key) -> Key {
    return (key - low) << countLeadingZeros((high - low) | 1u);
}

// Each word has bounds of its own, since atomics cannot find those of two words together.
@if(WIDE_KEYS)
fn fraction_between(key: Key, low: Key, high: Key) -> Key {
    let spare = countLeadingZeros((high - low) | Key(1u));
    let words = (key - low) << spare;
    let joined = Key(words.x << spare.y, words.y | ((words.x >> 1u) >> (31u - spare.y)));
    return select(joined, Key(0u, words.x), high.y == low.y);
}

// The high word of `word * factor + addend`, where those two have at most 16 bits.
fn high_product(word: u32, factor: u32, addend: u32) -> u32 {
    return ((word >> 16u) * factor + (((word & 0xffffu) * factor + addend) >> 16u)) >> 16u;
}

// Multiplies an item's fraction by `factor`, adds `addend` at its lowest bit, and returns the whole part that this
// pushes out.
fn take_whole_part(item: u32, factor: u32, addend: u32) -> u32 {
    let words = vec2<u32>(fractions[item]);
    let carry = high_product(words.x, factor, addend);
    fractions[item] = key_from(words.x * factor + addend, words.y * factor + carry);
    return select(carry, high_product(words.y, factor, carry), WIDE_KEYS);
}

// Gives each key its fraction between the tile's extremes, and clears the counters.
fn find_fractions(radix_keys: array<Key, ITEMS>, count: u32) {
    var low = ~Key(0u);
    var high = Key(0u);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        if slot_of(item) < count {
            low = min(low, radix_keys[item]);
            high = max(high, radix_keys[item]);
        }
    }
    if thread < 2u * KEY_WORDS {
        atomicStore(&extremes[thread], 0u);
    }
    if thread == 0u {
        atomicStore(&rounds_needed, 1u);
    }
    clear_counters();
    for (var word = 0u; word < KEY_WORDS; word++) { // unroll
        atomicMax(&extremes[word], vec2<u32>(high)[word]);
        atomicMax(&extremes[KEY_WORDS + word], ~vec2<u32>(low)[word]);
    }
    workgroupBarrier();
    high = key_from(atomicLoad(&extremes[0]), atomicLoad(&extremes[KEY_WORDS - 1u]));
    low = ~key_from(atomicLoad(&extremes[KEY_WORDS]), atomicLoad(&extremes[2u * KEY_WORDS - 1u]));
    for (var item = 0u; item < ITEMS; item++) { // unroll
        fractions[item] = fraction_between(radix_keys[item], low, high);
        ranks[item] = slot_of(item) - start_of(bins[item]);
    }
}

// Does the same within each crowded bin, whose first counters hold its extremes meanwhile. Equal keys differ only in
// their lowest bits, and would otherwise need many rounds to get there.
fn stretch_crowded_bins() {
    clear_counters();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        if len_of(bins[item]) > SMALL_BIN {
            for (var word = 0u; word < KEY_WORDS; word++) { // unroll
                let at = start_of(bins[item]) + word;
                atomicMax(&exchange[at], vec2<u32>(fractions[item])[word]);
                atomicMax(&exchange[at + KEY_WORDS], ~vec2<u32>(fractions[item])[word]);
            }
        }
    }
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        if len_of(bins[item]) > SMALL_BIN {
            let at = start_of(bins[item]);
            let high = key_from(atomicLoad(&exchange[at]), atomicLoad(&exchange[at + KEY_WORDS - 1u]));
            let low = ~key_from(atomicLoad(&exchange[at + KEY_WORDS]), atomicLoad(&exchange[at + 2u * KEY_WORDS - 1u]));
            fractions[item] = fraction_between(fractions[item], low, high);
        }
    }
}

// Cuts every bin into as many as it has keys, by a counting sort. It returns whether any of the new bins is crowded.
fn distribute(round: u32) -> bool {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let len = len_of(bins[item]);
        bins[item] = start_of(bins[item]) + take_whole_part(item, len, ranks[item]);
        // It adds 1. Given a constant, NVIDIA's compiler would first test whether all lanes share the address.
        ranks[item] = atomicAdd(&exchange[bins[item]], min(len, 1u));
    }
    var start = sum_of_earlier_counters();
    var longest = 0u;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let len = atomicLoad(&exchange[thread * ITEMS + item]);
        atomicStore(&exchange[thread * ITEMS + item], slot_range(start, len));
        start += len;
        longest = max(longest, len);
    }
    if longest > SMALL_BIN {
        atomicStore(&rounds_needed, round + 2u);
    }
    let is_crowded = workgroupUniformLoad(&rounds_needed) > round + 1u;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        bins[item] = atomicLoad(&exchange[bins[item]]);
    }
    return is_crowded;
}

fn rank_within_bins() {
    workgroupBarrier();
    var longest = 0u;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        store_in_slot(start_of(bins[item]) + ranks[item], fractions[item]);
        ranks[item] = start_of(bins[item]);
        longest = max(longest, bins[item]);
    }
    workgroupBarrier();
    // All items take their steps together. A loop for each would spend more on starting than on its few steps.
    for (var step = 0u; step < len_of(longest); step++) {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let other = key_in_slot(min(start_of(bins[item]) + step, TILE - 1u));
            ranks[item] += u32(is_below(other, fractions[item]) & (bins[item] >= slot_range(0u, step + 1u)));
        }
    }
}

// Sets `ranks` for the first `count` keys, starting from the `bins` that the kernel has set. `are_even` says that the
// keys should be evenly spread, so that a crowded bin probably holds equal ones. It affects only the speed.
//
// Every thread must call this and the functions below from uniform control flow. Each is a workgroup barrier.
fn rank_by_distribution(radix_keys: array<Key, ITEMS>, count: u32, are_even: bool) {
    find_fractions(radix_keys, count);
    for (var round = 0u; round < MAX_ROUNDS; round++) {
        if !distribute(round) {
            break;
        }
        // A second round is enough for keys that are merely uneven.
        if are_even || round > 0u {
            stretch_crowded_bins();
        }
        clear_counters();
    }
    rank_within_bins();
}

// Moves one word of each item to that item's rank.
fn moved_to_ranks(words: array<u32, ITEMS>) -> array<u32, ITEMS> {
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        atomicStore(&exchange[ranks[item]], words[item]);
    }
    workgroupBarrier();
    var moved: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        moved[item] = atomicLoad(&exchange[slot_of(item)]);
    }
    return moved;
}

// The same for whole keys, which also stay in their slots of `exchange`.
fn keys_moved_to_ranks(keys: array<Key, ITEMS>) -> array<Key, ITEMS> {
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        store_in_slot(ranks[item], keys[item]);
    }
    workgroupBarrier();
    var moved: array<Key, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        moved[item] = key_in_slot(slot_of(item));
    }
    return moved;
}
