// Lists the distinct keys of a block that has few, in rising order. `dictionary.rs` is its twin.
//
// The threads put the keys into a hash table with linear probing. WGSL has no atomics of 64 bits, so a slot holds the
// place in the block of a number with that key, plus 1. Whichever thread fills a slot also lists its key. The order of
// that list depends on timing, but the sort that follows removes every trace of it.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::input_bytes::input_bytes;
import package::numbers::areas::{WIDTH, part_start};
import package::numbers::input::load_number;
import package::numbers::keys::key_of_stored;
import package::numbers::mapping::DICTIONARY_LEN;
import package::numbers::noise::denoised;
import package::numbers::number::{Number, cell_with, per_cell};
import package::numbers::sample::{IN_DICTIONARY, listed_key, set_listed_key, sort_list};
import kernel::coded;

var<workgroup> entry_count: atomic<u32>;

fn entry_for(place: u32) -> Number {
    return denoised(key_of_stored(load_number(place)));
}

// Every thread stops once there are too many entries, so the table never has to hold more keys than it has slots.
fn insert(place: u32, slots: u32) {
    let entry = entry_for(place);
    let mixed = (entry.x ^ (entry.x >> 15u) ^ (entry.y * 0x85ebca6bu)) * 0x9e3779b9u;
    var slot = ((mixed >> 16u) * slots) >> 16u;
    // An exchange may fail for no reason, and is then tried again.
    for (var turn = 0u; turn < 0x100000u; turn++) {
        let owner = atomicLoad(&coded[part_start(0u) + slot]);
        if owner != 0u {
            if all(entry_for(owner - 1u) == entry) {
                break;
            }
            slot = (slot + 1u) % slots;
        } else if atomicCompareExchangeWeak(&coded[part_start(0u) + slot], 0u, place + 1u).exchanged {
            let index = atomicAdd(&entry_count, 1u);
            if index < DICTIONARY_LEN {
                set_listed_key(IN_DICTIONARY, index, entry);
            }
            break;
        }
    }
}

// Returns how many distinct keys there are, or some number above DICTIONARY_LEN. Every thread must call it, with 0 for
// `places` if no dictionary is wanted.
fn list_distinct_keys(places: u32) -> u32 {
    let slots = min(input_bytes, 2u * DICTIONARY_LEN);
    for (var slot = thread; slot < select(slots, 0u, places == 0u); slot += WORKGROUP) {
        atomicStore(&coded[part_start(0u) + slot], 0u);
    }
    if thread == 0u {
        atomicStore(&entry_count, 0u);
    }
    storageBarrier();
    workgroupBarrier();
    for (var place = thread; place < places && atomicLoad(&entry_count) <= DICTIONARY_LEN; place += WORKGROUP) {
        insert(place, slots);
    }
    return workgroupUniformLoad(&entry_count);
}

// Sorts the list, and packs narrow keys as a payload has them. Every thread must call it.
fn finish_dictionary(len: u32) {
    sort_list(IN_DICTIONARY, len);
    for (var first = 0u; WIDTH < 32u && first * (32u / WIDTH) < len; first += WORKGROUP) {
        let start = (first + thread) * per_cell;
        var cell = Number();
        for (var place = 0u; place < per_cell; place++) {
            if start + place < len {
                cell |= cell_with(listed_key(IN_DICTIONARY, start + place), place);
            }
        }
        storageBarrier();
        if start < len {
            set_listed_key(IN_DICTIONARY, first + thread, cell);
        }
        storageBarrier();
    }
}
