// Writes elements that are whole words.

var<private> target_word: u32;

fn put_quad(index: u32, values: vec4<u32>, wanted: vec4<bool>) {
    if all(wanted) && output_has_quad_at(target_word) {
        set_output_quad(target_word, index / 4u, values);
        return;
    }
    for (var word = 0u; word < QUAD; word++) { // unroll
        if wanted[word] {
            output[target_word + index + word] = values[word];
        }
    }
}

fn open_output(element_bytes: u32, start: u32, bytes: u32) {
    target_word = params.output_at + start / 4u;
}
