// A value that is only moved, such as the one that goes with each key of a sort. It has one word or two.

// Whether there are values at all.
const WITH_VALUES: bool = constants::WITH_VALUES;
const WIDE_VALUES: bool = constants::WIDE_VALUES;

@if(!WIDE_VALUES)
const PAYLOAD_WORDS = 1u;

@if(WIDE_VALUES)
const PAYLOAD_WORDS = 2u;

@if(!WIDE_VALUES)
alias Payload = u32;

@if(WIDE_VALUES)
alias Payload = vec2<u32>;

@if(!WIDE_VALUES)
fn payload_from(words: vec2<u32>) -> Payload {
    return words.x;
}

@if(WIDE_VALUES)
fn payload_from(words: vec2<u32>) -> Payload {
    return words;
}
