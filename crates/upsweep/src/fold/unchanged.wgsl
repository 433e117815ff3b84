
fn user_transform_words(element: Element, index: array<u32, 1>, given: array<u32, ARGUMENT_WORDS>) -> Words {
    return element;
}
