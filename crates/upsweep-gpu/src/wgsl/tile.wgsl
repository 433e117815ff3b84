// A tile in registers. It has ROWS rows, and each thread holds one quad of each: four
// neighbouring words, which is the widest that a thread can load.
//
// Needs a source: `fetch(index)`, `can_fetch_quads()` and `fetch_quad(quad)`.

var<private> items: array<vec4<u32>, ROWS>;

// Empty input has one tile, so that some workgroup writes the count or the total.
fn last_tile(len: u32) -> u32 {
    return (max(len, 1u) - 1u) / TILE;
}

// Where in the tile this thread's quad of a row is.
fn quad_in(row: u32) -> u32 {
    return row * WORKGROUP + thread;
}

fn first_item(tile: u32, row: u32) -> u32 {
    return tile * TILE + 4u * quad_in(row);
}

// Items past `len` are `padding`.
fn load_tile(tile: u32, len: u32, padding: u32) {
    if (tile + 1u) * TILE <= len && can_fetch_quads() {
        for (var row = 0u; row < ROWS; row++) {
            items[row] = fetch_quad(tile * (TILE / 4u) + quad_in(row));
        }
        return;
    }
    for (var row = 0u; row < ROWS; row++) {
        let indices = first_item(tile, row) + vec4(0u, 1u, 2u, 3u);
        items[row] = vec4(padding);
        if indices.x < len {
            let at = min(indices, vec4(len - 1u));
            let words = vec4(fetch(at.x), fetch(at.y), fetch(at.z), fetch(at.w));
            items[row] = select(items[row], words, indices < vec4(len));
        }
    }
}

// Spreads the words that neighbouring threads take from workgroup memory over its banks.
fn skewed(index: u32) -> u32 {
    return index + index / 32u;
}
