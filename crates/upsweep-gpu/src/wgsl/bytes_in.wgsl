// Reads `input` from any byte. As the source of a tile, it gives elements of WIDTH bytes.

// The byte of the binding where the elements start, and how many bytes they have.
var<private> origin: u32;
var<private> available: u32;

// The four bytes from `at` on, where `at` is available. Those past the end are zero.
fn word_at(at: u32) -> u32 {
    let byte = origin + at;
    var word = input[byte / 4u];
    if byte % 4u != 0u {
        let next = input[min(byte + 3u, origin + available - 1u) / 4u];
        word = (word >> (byte % 4u * 8u)) | (next << (32u - byte % 4u * 8u));
    }
    return word & (0xffffffffu >> (32u - 8u * min(available - at, 4u)));
}

fn fetch(index: u32) -> u32 {
    return word_at(index * WIDTH) & (0xffffffffu >> (32u - 8u * WIDTH));
}

fn can_fetch_quads() -> bool {
    return origin % 4u == 0u && available % WIDTH == 0u;
}

fn fetch_quad(quad: u32) -> vec4<u32> {
    let at = origin / 4u + quad * WIDTH;
    let words = vec4(input[at], input[at + WIDTH / 4u], input[at + WIDTH / 2u], input[at + 3u * WIDTH / 4u]);
    return (words >> (vec4(0u, 8u, 16u, 24u) * WIDTH % 32u)) & vec4(0xffffffffu >> (32u - 8u * WIDTH));
}
