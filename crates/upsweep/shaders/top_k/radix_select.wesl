// Finishes top K after `best_of_blocks.wesl`, with one workgroup for each row. It selects the K best blocks, then the K
// best keys among those blocks, and then puts those keys in order.
//
// Both selections are radix selects (Alabi, Blanchard, Gordon and Steinbach, "Fast k-selection Algorithms for Graphics
// Processing Units", 2012). Each pass counts the next digit among the items that are still in doubt, and finds the
// bucket that holds the K-th. An item's index counts as the lowest word of its key. So no two items are equal, ties go
// to the earlier one, and the order in which atomics land cannot show in the result.

import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::keys::{KEY_WORDS, Key, is_below, radix_key};
import package::elements::stored_keys::{SortedKey, load_key, store_sorted_key};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> keys: array<Key>;
// The lowest radix key of each block.
@group(0) @binding(1) var<storage, read_write> radix_keys: array<Key>;
@group(0) @binding(2) var<storage, read_write> sorted_keys: array<SortedKey>;
// They count from the start of the row.
@group(0) @binding(3) var<storage, read_write> top_indices: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    keys_offset: u32,
    sorted_keys_offset: u32,
    top_indices_offset: u32,
    row_len: u32,
    // The base-2 logarithm of the keys in a block.
    block_bits: u32,
    blocks_per_row: u32,
    // K, which is at most MAX_TOP and at most `row_len`.
    top: u32,
}

const MAX_TOP = 1024u;
// The values of a digit. The workgroup needs a thread for each.
const RADIX = 256u;

// An index, and then the low and the high word of a radix key. The last word is the most significant.
alias Item = vec3<u32>;

// The items to select from: a row's blocks, or the keys of its chosen blocks.
struct Items {
    are_blocks: bool,
    row: u32,
    // How many slots there are. The slots of a short last block may be empty.
    slots: u32,
    // No item's index reaches this.
    end: u32,
}

// The digits of the K-th item that have been found so far, and a mask of them.
struct Prefix {
    digits: Item,
    mask: Item,
}

var<workgroup> counts: array<atomic<u32>, RADIX>;
// The digit of the bucket with the K-th item, the items in doubt before that bucket, and those in it.
var<workgroup> bucket: vec3<u32>;
// The indices that a selection has found, in any order.
var<workgroup> selected: array<u32, MAX_TOP>;
var<workgroup> selected_count: atomic<u32>;
// It holds the numbers of the chosen blocks, and at the end the radix keys of the selected keys.
var<workgroup> temp_keys: array<Key, MAX_TOP>;
var<workgroup> shared_len: u32;

fn key_at(row: u32, index: u32) -> Key {
    return load_key(row * params.row_len + index);
}

// The index of an empty slot's item is `items.end` or more.
fn load_item(items: Items, slot: u32) -> Item {
    let within = min(slot, items.slots - 1u);
    var index = within;
    var key: Key;
    if items.are_blocks {
        key = radix_keys[items.row * params.blocks_per_row + within];
    } else {
        let nth = within >> params.block_bits;
        index = within + ((vec2<u32>(temp_keys[nth]).x - nth) << params.block_bits);
        key = radix_key(key_at(items.row, min(index, items.end - 1u)));
    }
    let words = vec2<u32>(key);
    return Item(select(items.end, index, slot < items.slots), words.x, select(0u, words.y, KEY_WORDS == 2u));
}

fn load_tile(items: Items, first: u32) -> array<Item, ITEMS> {
    var tile: array<Item, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        tile[item] = load_item(items, first + item * WORKGROUP);
    }
    return tile;
}

// Counts one digit of the items that have the prefix. Digit 0 is the lowest byte of the index.
fn count_digit(items: Items, prefix: Prefix, digit: u32) {
    for (var first = thread; first < items.slots; first += TILE) {
        let tile = load_tile(items, first);
        for (var item = 0u; item < ITEMS; item++) { // unroll
            if tile[item].x < items.end && all((tile[item] & prefix.mask) == prefix.digits) {
                let word = dot(tile[item], one_in_word_of(digit));
                atomicAdd(&counts[(word >> (digit % 4u * 8u)) & 0xffu], 1u);
            }
        }
    }
}

fn one_in_word_of(digit: u32) -> Item {
    return Item(Item(0u, 1u, 2u) == Item(digit / 4u));
}

// Finds a prefix such that exactly `top` items start with it or with a lower one. There must be that many items.
fn find_prefix(items: Items, top: u32) -> Prefix {
    var prefix = Prefix();
    var needed = top;
    var digit = 4u * (KEY_WORDS + 1u);
    while needed > 0u && digit > 0u {
        digit--;
        if thread < RADIX {
            atomicStore(&counts[thread], 0u);
        }
        workgroupBarrier();
        count_digit(items, prefix, digit);
        workgroupBarrier();
        let count = select(0u, atomicLoad(&counts[thread % RADIX]), thread < RADIX);
        let before = block_scan(count).exclusive;
        if before < needed && needed <= before + count {
            bucket = vec3(thread, before, count);
        }
        let found = workgroupUniformLoad(&bucket);
        let place = one_in_word_of(digit) << Item(digit % 4u * 8u);
        prefix = Prefix(prefix.digits | (found.x * place), prefix.mask | (0xffu * place));
        // Once the whole bucket is needed, no item is in doubt.
        needed = select(needed - found.y, 0u, needed - found.y == found.z);
    }
    return prefix;
}

fn is_at_most(a: Item, b: Item) -> bool {
    return select(a.z < b.z, select(a.y < b.y, a.x <= b.x, a.y == b.y), a.z == b.z);
}

// Puts the indices of the `top` lowest items in `selected`. It is a workgroup barrier.
fn select_lowest(items: Items, top: u32) {
    if thread == 0u {
        atomicStore(&selected_count, 0u);
    }
    let prefix = find_prefix(items, top);
    for (var first = thread; first < items.slots; first += TILE) {
        let tile = load_tile(items, first);
        for (var item = 0u; item < ITEMS; item++) { // unroll
            if tile[item].x < items.end && is_at_most(tile[item] & prefix.mask, prefix.digits) {
                selected[atomicAdd(&selected_count, 1u)] = tile[item].x;
            }
        }
    }
    workgroupBarrier();
}

// Each selected key counts those that go before it, which is its place. It is read from the input again, since a radix
// key has lost the sign of a zero and the payload of a NaN.
fn write_in_order(row: u32, top: u32) {
    for (var own = thread; own < top; own += WORKGROUP) {
        let key = temp_keys[own];
        let index = selected[own];
        var place = row * params.top;
        for (var other = 0u; other < top; other++) {
            let is_earlier = selected[other] < index;
            place += u32(select(is_below(temp_keys[other], key), !is_below(key, temp_keys[other]), is_earlier));
        }
        store_sorted_key(place, key_at(row, index));
        top_indices[params.top_indices_offset + place] = index;
    }
}

fn main(row: u32) {
    if thread == 0u {
        let start = row * params.row_len;
        shared_len = min(max(input_length(), start) - start, params.row_len);
    }
    let len = workgroupUniformLoad(&shared_len);
    if len == 0u || params.top == 0u {
        return;
    }
    let blocks = ((len - 1u) >> params.block_bits) + 1u;
    var items = Items(true, row, blocks, blocks);
    // The two selections share a loop so that their code is compiled once.
    for (var turn = 0u; turn < 2u; turn++) {
        let top = min(params.top, items.end);
        select_lowest(items, top);
        for (var at = thread; at < top; at += WORKGROUP) {
            if items.are_blocks {
                temp_keys[at] = Key(selected[at]);
            } else {
                temp_keys[at] = radix_key(key_at(row, selected[at]));
            }
        }
        workgroupBarrier();
        items = Items(false, row, top << params.block_bits, len);
    }
    write_in_order(row, min(params.top, len));
}
