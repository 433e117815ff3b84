// One thread copies one word of the output. An index past the input leaves it as it was.
fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at / WORDS < given_length() {
        let index = indices[params.indices_at + at / WORDS];
        if index < params.room {
            output[params.output_at + at] = input[params.input_at + index * WORDS + at % WORDS];
        }
    }
}
