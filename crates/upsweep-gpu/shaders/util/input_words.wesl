// Reads the words of the kernel's binding `input`, one or four at a time.
//
// A load of 16 bytes is much faster than four of 4, but WGSL cannot cast a pointer. So the kernel binds the same range
// again as `input_vectors`, which serves wherever the slice is aligned. A browser forbids that, and loads word by word.

import package::util::dispatch::params;
import kernel::{input, input_vectors};

// Whether `input_vectors` may be used.
const INPUT_AS_VECTORS: bool = constants::INPUT_AS_VECTORS;

// Whether `input_vector` can start at this word of the binding.
fn has_input_vector_at(start: u32) -> bool {
    return !INPUT_AS_VECTORS || start % 4u == 0u;
}

// The vector of four words with this index, counted from the word `start` of the binding.
@if(INPUT_AS_VECTORS)
fn input_vector(start: u32, index: u32) -> vec4<u32> {
    return input_vectors[start / 4u + index];
}

@if(!INPUT_AS_VECTORS)
fn input_vector(start: u32, index: u32) -> vec4<u32> {
    let first = start + 4u * index;
    return vec4(input[first], input[first + 1u], input[first + 2u], input[first + 3u]);
}

// These three are what `tile.wesl` loads through. They count from the start of the slice.
fn load_item(index: u32) -> u32 {
    return input[params.input_offset + index];
}

fn can_load_vectors() -> bool {
    return has_input_vector_at(params.input_offset);
}

fn load_vector(index: u32) -> vec4<u32> {
    return input_vector(params.input_offset, index);
}
