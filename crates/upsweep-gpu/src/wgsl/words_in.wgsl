// The source of a tile: the words of BUFFER.

fn fetch(index: u32) -> u32 {
    return BUFFER[params.BUFFER_at + index];
}

fn can_fetch_quads() -> bool {
    return BUFFER_has_quad_at(params.BUFFER_at);
}

fn fetch_quad(quad: u32) -> vec4<u32> {
    return BUFFER_quad(params.BUFFER_at, quad);
}
