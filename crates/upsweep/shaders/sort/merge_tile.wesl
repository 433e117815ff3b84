// One workgroup makes one tile of the merge of two neighbouring sorted runs. Of equal keys, the left run's go first.
//
// It is Merge Path at two levels (Odeh, Green, Mwassi, Shmueli and Birk, 2012). A search along a diagonal tells how
// many of the keys before a place in the output come from the left. The workgroup searches for both ends of its tile,
// and loads the keys between them. Each thread then searches among those for its own ITEMS places, and merges serially.

import upsweep_gpu::block::thread::{ITEMS, TILE, thread};
import package::elements::keys::{Key, is_below};
import package::sort::distribution::{exchange, key_in_slot, ranks, slot_of, store_in_slot};
import package::sort::pairs::{Source, key_at, load_keys, load_values, store_at_ranks};
import kernel::compared_key;

// The left run reaches from `left` up to `right`, and the right run from there up to `end`. It may be empty.
struct Runs {
    in_spare: bool,
    left: u32,
    right: u32,
    end: u32,
}

// The threads that search for one end together. Each step is a trip to memory, so a wide one is worth its extra loads.
const PROBES = 64u;

// How many keys of the left run lie before the tile's start, and before its end.
var<workgroup> splits: array<atomic<u32>, 2>;

// The two runs of `width` keys that `index` lies in, where the keys from `start` up to `end` are cut into such runs.
fn runs_around(index: u32, start: u32, end: u32, width: u32, in_spare: bool) -> Runs {
    let left = index - (index - start) % (2u * width);
    return Runs(in_spare, left, min(left + width, end), min(left + 2u * width, end));
}

// Whether at least `taken` of the first `merged` keys come from the left. `taken` is not 0.
fn takes_from_left(runs: Runs, merged: u32, taken: u32) -> bool {
    if taken > min(merged, runs.right - runs.left) {
        return false;
    }
    let rival = runs.right + merged - taken;
    let left_key = compared_key(key_at(runs.in_spare, runs.left + taken - 1u));
    return rival >= runs.end || !is_below(compared_key(key_at(runs.in_spare, min(rival, runs.end - 1u))), left_key);
}

fn find_source(runs: Runs, first: u32, count: u32) -> Source {
    let merged = first - runs.left;
    let side = thread / PROBES;
    workgroupBarrier();
    if thread < 2u {
        atomicStore(&splits[thread], 0u);
    }
    var stride = runs.right - runs.left;
    loop {
        stride = (stride + PROBES - 1u) / PROBES;
        workgroupBarrier();
        let taken = atomicLoad(&splits[side % 2u]) + (thread % PROBES + 1u) * stride;
        workgroupBarrier();
        if side < 2u && takes_from_left(runs, merged + side * count, taken) {
            atomicMax(&splits[side], taken);
        }
        if stride <= 1u {
            break;
        }
    }
    workgroupBarrier();
    let before = atomicLoad(&splits[0]);
    let split = min(atomicLoad(&splits[1]) - before, count);
    return Source(runs.in_spare, count, runs.left + before, split, runs.right + merged - before);
}

// Sets `ranks` for a tile whose slots up to `split` are sorted, and whose others up to `count` are too.
fn rank_by_merging(keys: array<Key, ITEMS>, split: u32, count: u32) {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        store_in_slot(slot_of(item), compared_key(keys[item]));
    }
    workgroupBarrier();
    let first = min(thread * ITEMS, count);
    var left = max(first, count - split) - (count - split);
    var high = min(first, split);
    while left < high {
        let middle = (left + high) / 2u;
        let right_is_first = is_below(key_in_slot(split + first - 1u - middle), key_in_slot(middle));
        left = select(middle + 1u, left, right_is_first);
        high = select(high, middle, right_is_first);
    }

    var right = split + first - left;
    var left_key = key_in_slot(min(left, TILE - 1u));
    var right_key = key_in_slot(min(right, TILE - 1u));
    var slots: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let takes_right = left >= split || (right < count && is_below(right_key, left_key));
        slots[item] = select(left, right, takes_right);
        let next = key_in_slot(min(slots[item] + 1u, TILE - 1u));
        left += u32(!takes_right);
        right += u32(takes_right);
        left_key = select(next, left_key, takes_right);
        right_key = select(right_key, next, takes_right);
    }

    // A thread knows which slots go to its places, and must learn where its own slots go.
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let place = thread * ITEMS + item;
        atomicStore(&exchange[select(place, slots[item], place < count)], place);
    }
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        ranks[item] = atomicLoad(&exchange[slot_of(item)]);
    }
}

// Writes `count` merged pairs from `first` on, to the side that the runs are not on. Every thread must call it with the
// same arguments, from uniform control flow.
fn merge_tile(runs: Runs, first: u32, count: u32) {
    let source = find_source(runs, first, count);
    let keys = load_keys(source);
    let values = load_values(source);
    rank_by_merging(keys, source.split, count);
    store_at_ranks(keys, values, !runs.in_spare, first, count);
}
