// Moves four words of BUFFER at a time, where a buffer may not be bound twice.

fn BUFFER_has_quad_at(at: u32) -> bool {
    return true;
}

fn BUFFER_quad(at: u32, quad: u32) -> vec4<u32> {
    let first = at + 4u * quad;
    return vec4(BUFFER[first], BUFFER[first + 1u], BUFFER[first + 2u], BUFFER[first + 3u]);
}

fn set_BUFFER_quad(at: u32, quad: u32, words: vec4<u32>) {
    for (var word = 0u; word < 4u; word++) {
        BUFFER[at + 4u * quad + word] = words[word];
    }
}
