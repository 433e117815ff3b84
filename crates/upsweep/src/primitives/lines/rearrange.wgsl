// One thread writes one element of the transposed matrices, cut to its low word or extended to two.
fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at >= params.elements {
        return;
    }
    let within = at % (params.rows * params.columns);
    let source = at - within + within % params.rows * params.columns + within / params.rows;
    let first = params.input_at + source * params.input_words;
    let low = input[first];
    output[params.output_at + at * params.output_words] = low;
    if params.output_words == 2u {
        var high = select(0u, 0xffffffffu, params.is_signed == 1u && low >= 0x80000000u);
        if params.input_words == 2u {
            high = input[first + 1u];
        }
        output[params.output_at + 2u * at + 1u] = high;
    }
}
