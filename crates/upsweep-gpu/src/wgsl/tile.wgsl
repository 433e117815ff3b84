// Loads a tile so that each thread holds ITEMS neighbouring words.
//
// Neighbouring threads read neighbouring words, which is what memory is fast at and needs no
// alignment, and the tile is transposed through workgroup memory.
//
// Needs `fetch(source, index)`, where `source` tells a kernel's inputs apart.

var<workgroup> staged: array<u32, TILE>;
var<private> items: array<u32, ITEMS>;

// Empty input has one tile, so that some workgroup writes the count or the total.
fn last_tile(len: u32) -> u32 {
    return (max(len, 1u) - 1u) / TILE;
}

// The index of this thread's first item.
fn first_item(tile: u32) -> u32 {
    return tile * TILE + thread * ITEMS;
}

// Items past `len` are `padding`. The tile stays in `staged` until the next barrier.
fn load_tile(source: u32, tile: u32, len: u32, padding: u32) {
    let start = tile * TILE + thread;
    if (tile + 1u) * TILE <= len {
        // All loads are issued before any is waited for.
        for (var i = 0u; i < ITEMS; i++) {
            items[i] = fetch(source, start + i * WORKGROUP);
        }
        for (var i = 0u; i < ITEMS; i++) {
            staged[thread + i * WORKGROUP] = items[i];
        }
    } else {
        for (var at = 0u; at < TILE; at += WORKGROUP) {
            var word = padding;
            if start + at < len {
                word = fetch(source, start + at);
            }
            staged[thread + at] = word;
        }
    }
    workgroupBarrier();
    for (var i = 0u; i < ITEMS; i++) {
        items[i] = staged[thread * ITEMS + i];
    }
}
