// The caller's own test.

var<private> given: array<u32, ARGUMENT_WORDS>;

fn open_test() {
    given = given_arguments();
}

fn input_word(at: u32) -> u32 {
    return input[params.input_at + at];
}

fn is_kept(index: u32) -> bool {
    var element: array<u32, WORDS>;
    for (var word = 0u; word < WORDS; word++) { // unroll
        element[word] = input_word(index * WORDS + word);
    }
    return keep_words(element, array(params.first_index + index), given);
}
