// The last parameter of a caller's `transform` or `keep`, which is read from the kernel's binding `arguments`.

import kernel::arguments;

// Whether the caller's WGSL is part of this kernel. It is then the module `snippet`, and the module `wrappers` has a
// function `NAME_words` for each of its own, which takes and returns arrays of words. `snippet.rs` writes those.
const SNIPPET: bool = constants::SNIPPET;
// Whether its function has that parameter, and the words of it, or else 1.
const HAS_ARGUMENTS: bool = constants::HAS_ARGUMENTS;
const ARGUMENT_WORDS: u32 = constants::ARGUMENT_WORDS;

@if(HAS_ARGUMENTS)
fn load_arguments() -> array<u32, ARGUMENT_WORDS> {
    var words: array<u32, ARGUMENT_WORDS>;
    for (var word = 0u; word < ARGUMENT_WORDS; word++) { // unroll
        words[word] = arguments[word];
    }
    return words;
}

@if(!HAS_ARGUMENTS)
fn load_arguments() -> array<u32, 1> {
    return array(0u);
}
