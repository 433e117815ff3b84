// Reads the kernel's binding `keys`, and reads and writes its binding `sorted_keys`.
//
// WGSL has no 16-bit type without a feature, so packed keys are bound as words, with the earlier key in the low half.
// The other half of a word may belong to another thread, or lie outside the slice. So a packed key is written by
// atomics that leave that half alone.

import upsweep_gpu::util::dispatch::params;
import package::elements::keys::{PACKED_KEYS, Key};
import kernel::{keys, sorted_keys};

// The element type of `sorted_keys`.
@if(!PACKED_KEYS)
alias SortedKey = Key;

@if(PACKED_KEYS)
alias SortedKey = atomic<u32>;

// The element of a binding that holds its key number `at`.
fn element_of(at: u32) -> u32 {
    return at >> u32(PACKED_KEYS);
}

// Takes the binding's key number `at` from that element.
fn unpack_key(element: Key, at: u32) -> Key {
    if PACKED_KEYS {
        return (element >> Key(at % 2u * 16u)) << Key(16u);
    }
    return element;
}

// An index counts from the start of the slice.
fn load_key(index: u32) -> Key {
    let at = params.keys_offset + index;
    return unpack_key(keys[element_of(at)], at);
}

@if(!PACKED_KEYS)
fn load_sorted_key(index: u32) -> Key {
    return sorted_keys[params.sorted_keys_offset + index];
}

@if(PACKED_KEYS)
fn load_sorted_key(index: u32) -> Key {
    let at = params.sorted_keys_offset + index;
    return unpack_key(atomicLoad(&sorted_keys[element_of(at)]), at);
}

@if(!PACKED_KEYS)
fn store_sorted_key(index: u32, key: Key) {
    sorted_keys[params.sorted_keys_offset + index] = key;
}

@if(PACKED_KEYS)
fn store_sorted_key(index: u32, key: Key) {
    let at = params.sorted_keys_offset + index;
    let shift = at % 2u * 16u;
    atomicAnd(&sorted_keys[element_of(at)], ~(0xffffu << shift));
    atomicOr(&sorted_keys[element_of(at)], (key >> 16u) << shift);
}
