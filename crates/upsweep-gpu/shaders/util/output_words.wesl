// Writes the words of the kernel's binding `output`, one or four at a time, in the way that `input_words.wesl` reads.

@if(!IN_PLACE) import kernel::{output, output_vectors};
@if(IN_PLACE) import kernel::{input as output, input_vectors as output_vectors};

// Whether `output_vectors` may be used.
const OUTPUT_AS_VECTORS: bool = constants::OUTPUT_AS_VECTORS;
// Whether the output is the same slice as the input. It is then written through `input`, and `output` is not bound.
const IN_PLACE: bool = constants::IN_PLACE;

// `at` counts from the start of the binding.
fn store_word(at: u32, word: u32) {
    output[at] = word;
}

// Whether `store_vector` can start at this word of the binding.
fn has_output_vector_at(start: u32) -> bool {
    return !OUTPUT_AS_VECTORS || start % 4u == 0u;
}

@if(OUTPUT_AS_VECTORS)
fn store_vector(start: u32, index: u32, words: vec4<u32>) {
    output_vectors[start / 4u + index] = words;
}

@if(!OUTPUT_AS_VECTORS)
fn store_vector(start: u32, index: u32, words: vec4<u32>) {
    for (var word = 0u; word < 4u; word++) {
        output[start + 4u * index + word] = words[word];
    }
}
