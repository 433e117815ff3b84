// Moves four words of BUFFER at a time, through a second binding of it as vectors.

fn BUFFER_has_quad_at(at: u32) -> bool {
    return at % 4u == 0u;
}

fn BUFFER_quad(at: u32, quad: u32) -> vec4<u32> {
    return BUFFER_as_vectors[at / 4u + quad];
}

fn set_BUFFER_quad(at: u32, quad: u32, words: vec4<u32>) {
    BUFFER_as_vectors[at / 4u + quad] = words;
}
