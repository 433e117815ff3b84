// Each element counts 1, and is not read.
fn transform_words(element: array<u32, INPUT_WORDS>, index: array<u32, 1>, given: array<u32, ARGUMENT_WORDS>) -> array<u32, VALUE_WORDS> {
    return array(1u);
}
