// Each thread writes four bytes of one row of the frame in `output`.
//
// Needs `open_word(component, place)`, which says whether to write the word that starts with this
// sample, and `sample_out(component, place)`.

fn write_word(first: u32, word: u32, y: u32, samples: u32) {
    let step = out_step(first);
    let start = word * (4u / OUT_BYTES);
    if !open_word(first, vec2(start / step, y)) {
        return;
    }
    let count = min(4u / OUT_BYTES, samples - start);
    var bits = 0u;
    for (var slot = 0u; slot < 4u / OUT_BYTES; slot++) {
        let at = start + min(slot, count - 1u);
        let sample = sample_out(first + at % step, vec2(at / step, y));
        bits |= select(sample, sample >> 8u, OUT_BITS == 10u && slot == 3u) << (OUT_BITS * slot);
    }
    put_bytes(params.output_at + out_byte(first, vec2(0u, y)) + 4u * word, bits, count * OUT_BYTES);
}

fn main(group: u32) {
    var index = group * WORKGROUP + thread;
    var first = 0u;
    var samples = params.width * OUT_STEPS.x;
    var words = (samples * OUT_BYTES + 3u) / 4u;
    while first < OUT_COMPONENTS && index >= words * out_size(first).y {
        index -= words * out_size(first).y;
        first += out_step(first);
        samples = out_size(first).x * out_step(first);
        words = (samples * OUT_BYTES + 3u) / 4u;
    }
    if first < OUT_COMPONENTS {
        write_word(first, index % words, index / words, samples);
    }
}
