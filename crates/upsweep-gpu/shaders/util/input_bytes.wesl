// Reads the kernel's binding `input` as bytes, from any byte on. WGSL has no type narrower than a word, so an unaligned
// read joins two words.

import package::util::dispatch::params;
import kernel::input;

// The bytes of one item: 1, 2 or 4.
const ITEM_BYTES: u32 = constants::ITEM_BYTES;

// The byte of the binding at which the items start, and how many bytes they have.
var<private> input_start: u32;
var<private> input_bytes: u32;

// Chooses the bytes to read. `start` counts from the start of the slice.
fn open_input_bytes(start: u32, len: u32) {
    input_start = params.input_offset + start;
    input_bytes = len;
}

// The four bytes from byte `at` on, which must itself be in range. Bytes past the end are zero.
fn load_bytes(at: u32) -> u32 {
    let byte = input_start + at;
    var word = input[byte / 4u];
    if byte % 4u != 0u {
        let next = input[min(byte + 3u, input_start + input_bytes - 1u) / 4u];
        word = (word >> (byte % 4u * 8u)) | (next << (32u - byte % 4u * 8u));
    }
    return word & (0xffffffffu >> (32u - 8u * min(input_bytes - at, 4u)));
}

// These three are what `tile.wesl` loads through. Each item is widened to a word.
fn load_item(index: u32) -> u32 {
    return load_bytes(index * ITEM_BYTES) & (0xffffffffu >> (32u - 8u * ITEM_BYTES));
}

fn can_load_vectors() -> bool {
    return input_start % 4u == 0u && input_bytes % ITEM_BYTES == 0u;
}

fn load_vector(index: u32) -> vec4<u32> {
    let at = input_start / 4u + index * ITEM_BYTES;
    let words = vec4(
        input[at], input[at + ITEM_BYTES / 4u], input[at + ITEM_BYTES / 2u], input[at + 3u * ITEM_BYTES / 4u],
    );
    return (words >> (vec4(0u, 8u, 16u, 24u) * ITEM_BYTES % 32u)) & vec4(0xffffffffu >> (32u - 8u * ITEM_BYTES));
}
