// `firsts` has the number of elements, the number of segments, 32 marks that start as 0 for a kernel to use, and
// then the segment that each tile starts in.
// Offsets that do not rise give wrong results, but no index leaves its slice.

const MARKS = 2u;

fn element_count() -> u32 {
    return firsts[0];
}

fn segment_count() -> u32 {
    return firsts[1];
}

fn first_segment(tile: u32) -> u32 {
    return firsts[FIRSTS_HEADER + tile];
}

fn offset_of(segment: u32) -> u32 {
    return offsets[params.offsets_at + segment];
}

// The last of the segments from `first` to `last` that starts at or before `index`, or else `first`.
fn segment_among(index: u32, first: u32, last: u32) -> u32 {
    var low = first;
    var high = last;
    while low < high {
        let middle = (low + high + 1u) / 2u;
        let has_begun = offset_of(middle) <= index;
        low = select(low, middle, has_begun);
        high = select(middle - 1u, high, has_begun);
    }
    return low;
}

fn segment_of(index: u32, tile: u32) -> u32 {
    return segment_among(index, first_segment(tile), first_segment(tile + 1u));
}
