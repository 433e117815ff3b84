// Segments that are runs of equal keys. A segment starts wherever a key differs from the one before it.

import upsweep_gpu::block::thread::ITEMS;
import upsweep_gpu::util::dispatch::params;
import package::elements::keys::{KEY_WORDS, Key, key_from, radix_key};
import package::generic_scan::items::{first_of, len, store_result, tail_flags};
import kernel::{keys, keys_vectors, unique_keys};

// Whether `keys_vectors` may be used. WGSL cannot pass a buffer to a function, so the keys cannot be loaded by the code
// that loads the elements.
const KEYS_AS_VECTORS: bool = constants::KEYS_AS_VECTORS;

@if(KEYS_AS_VECTORS)
fn key_vector(start: u32, index: u32) -> vec4<u32> {
    return keys_vectors[start / 4u + index];
}

@if(!KEYS_AS_VECTORS)
fn key_vector(start: u32, index: u32) -> vec4<u32> {
    let first = start + 4u * index;
    return vec4(keys[first], keys[first + 1u], keys[first + 2u], keys[first + 3u]);
}

// The words of ITEMS keys from `first` on, which must be in range. Past the end, the last word is repeated.
fn load_blocked_keys(first: u32) -> array<u32, ITEMS * KEY_WORDS> {
    var words: array<u32, ITEMS * KEY_WORDS>;
    let start = params.keys_offset + first * KEY_WORDS;
    if first + ITEMS <= len && (!KEYS_AS_VECTORS || start % 4u == 0u) {
        for (var index = 0u; index < ITEMS / 4u * KEY_WORDS; index++) {
            let loaded = key_vector(start, index);
            words[4u * index] = loaded.x;
            words[4u * index + 1u] = loaded.y;
            words[4u * index + 2u] = loaded.z;
            words[4u * index + 3u] = loaded.w;
        }
    } else {
        for (var word = 0u; word < ITEMS * KEY_WORDS; word++) {
            words[word] = keys[start + min(word, (len - first) * KEY_WORDS - 1u)];
        }
    }
    return words;
}

fn radix_key_at(index: u32) -> Key {
    let at = params.keys_offset + index * KEY_WORDS;
    return radix_key(key_from(keys[at], keys[at + KEY_WORDS - 1u]));
}

// Returns a bit for each of this thread's elements, and for the one after them, that starts a segment.
fn head_flags(tile: u32) -> u32 {
    let first = first_of(tile);
    if first >= len {
        return 0u;
    }
    let words = load_blocked_keys(first);
    let next = radix_key_at(min(first + ITEMS, len - 1u));
    var last = radix_key_at(max(first, 1u) - 1u);
    var heads = u32(first == 0u && params.continues == 0u);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let own = radix_key(key_from(words[item * KEY_WORDS], words[(item + 1u) * KEY_WORDS - 1u]));
        heads |= u32(any(own != last)) << item;
        last = own;
    }
    return (heads | (u32(any(next != last)) << ITEMS)) & ((1u << min(len - first, ITEMS + 1u)) - 1u);
}

// Each tail writes its run's result, and each head its key. The count of heads so far gives both their slots.
fn store_reductions(tile: u32, heads: u32, heads_before: u32) {
    let first = first_of(tile);
    for (var tails = tail_flags(first, heads); tails != 0u; tails &= tails - 1u) {
        let item = firstTrailingBit(tails);
        store_result(heads_before + countOneBits(heads << (31u - item)) - 1u, item);
    }
    var slot = heads_before;
    for (var own = heads & ((1u << ITEMS) - 1u); own != 0u; own &= own - 1u) {
        let at = params.keys_offset + (first + firstTrailingBit(own)) * KEY_WORDS;
        let key = vec2(keys[at], keys[at + KEY_WORDS - 1u]);
        for (var word = 0u; word < KEY_WORDS; word++) { // unroll
            unique_keys[params.unique_keys_offset + slot * KEY_WORDS + word] = key[word];
        }
        slot++;
    }
}
