// Three rounds: the places that will be written lose their old claims; the last element for each claims it; and
// one thread copies each word of those that did. An index past the output is passed over.
fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    let element = select(at, at / WORDS, params.round == 2u);
    if element >= given_length() {
        return;
    }
    let index = indices[params.indices_at + element];
    if index >= params.room {
        return;
    }
    if params.round == 0u {
        atomicStore(&claims[index], 0u);
    } else if params.round == 1u {
        atomicMax(&claims[index], element);
    } else if atomicLoad(&claims[index]) == element {
        output[params.output_at + index * WORDS + at % WORDS] = input[params.input_at + at];
    }
}
