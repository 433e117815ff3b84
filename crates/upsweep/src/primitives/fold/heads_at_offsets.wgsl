// Segments start at `offsets`. With `params.continues`, the first began in an earlier chunk.

var<workgroup> marks: array<atomic<u32>, WORKGROUP + 1u>;

// It is a barrier. It also gives empty segments their reduction, since they have no tail.
fn heads_of(tile: u32) -> u32 {
    workgroupBarrier();
    atomicStore(&marks[thread], 0u);
    if thread == 0u {
        atomicStore(&marks[WORKGROUP], 0u);
    }
    workgroupBarrier();
    let end = min(first_segment(tile + 1u) + 1u, segment_count());
    for (var segment = select(first_segment(tile), params.continues, tile == 0u) + thread; segment < end; segment += WORKGROUP) {
        let start = offset_of(segment);
        let place = start - tile * TILE;
        if place <= TILE && start < len {
            atomicOr(&marks[place / ITEMS], 1u << (place % ITEMS));
        }
        if !SCANS && start >= min(offset_of(segment + 1u), len) {
            put_words(segment, IDENTITY);
        }
    }
    workgroupBarrier();
    return atomicLoad(&marks[thread]) | ((atomicLoad(&marks[thread + 1u]) & 1u) << ITEMS);
}

fn put_reductions(tile: u32, heads: u32, heads_before: u32) {
    for (var tails = tails_of(first_of(tile), heads); tails != 0u; tails &= tails - 1u) {
        let index = first_of(tile) + firstTrailingBit(tails);
        let segment = segment_of(index, tile);
        if offset_of(segment) <= index {
            put_result(segment, firstTrailingBit(tails));
        }
    }
}
