// One thread copies four bytes of a frame, and looks up those that are equalised.

fn main(group: u32) {
    let at = 4u * (group * WORKGROUP + thread);
    if at >= params.len {
        return;
    }
    origin = params.input_at;
    available = params.len;
    let old = word_at(at);
    var word = 0u;
    for (var byte = 0u; byte < 4u; byte += WIDTH) {
        let index = (at + byte) / WIDTH;
        let level = (old >> (8u * byte)) & (0xffffu >> (16u - 8u * WIDTH));
        word |= select(level, table[level], index < params.samples && index % params.step < params.colours) << (8u * byte);
    }
    put_bytes(params.output_at + at, word, min(params.len - at, 4u));
}
