fn given_arguments() -> array<u32, ARGUMENT_WORDS> {
    var words: array<u32, ARGUMENT_WORDS>;
    for (var word = 0u; word < ARGUMENT_WORDS; word++) { // unroll
        words[word] = arguments[word];
    }
    return words;
}
