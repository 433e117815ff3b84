// A thread's ITEMS neighbouring elements of BUFFER, as words. Past `len` they are anything.
fn BUFFER_stretch(first: u32, len: u32) -> array<u32, ITEMS * WIDTH> {
    var words: array<u32, ITEMS * WIDTH>;
    let start = params.BUFFER_at + first * WIDTH;
    if first + ITEMS <= len && BUFFER_has_quad_at(start) {
        for (var quad = 0u; quad < ROWS * WIDTH; quad++) {
            let loaded = BUFFER_quad(start, quad);
            words[4u * quad] = loaded.x;
            words[4u * quad + 1u] = loaded.y;
            words[4u * quad + 2u] = loaded.z;
            words[4u * quad + 3u] = loaded.w;
        }
    } else if first < len {
        for (var word = 0u; word < ITEMS * WIDTH; word++) {
            words[word] = BUFFER[start + min(word, (len - first) * WIDTH - 1u)];
        }
    }
    return words;
}

fn BUFFER_element(index: u32) -> array<u32, WIDTH> {
    var words: array<u32, WIDTH>;
    for (var word = 0u; word < WIDTH; word++) {
        words[word] = BUFFER[params.BUFFER_at + index * WIDTH + word];
    }
    return words;
}
