// Segments that start at given offsets.
//
// The threads share out the offsets that fall in the tile, and each sets the bit of the element that its offset points
// to. So a tile costs as much as it has segments, and no element searches for its segment.

import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::generic_scan::items::{first_of, len, store_result, store_value, tail_flags};
import package::generic_scan::operator_words::IDENTITY;
import package::segments::search::{first_segment, offset_of, segment_count, segment_of};
import kernel::SCANS;

// A word of head flags for each thread, and one for the first element of the next tile.
var<workgroup> head_words: array<atomic<u32>, WORKGROUP + 1u>;

// Returns a bit for each of this thread's elements, and for the one after them, that starts a segment. It also writes
// the reductions of empty segments, which have no tail to do it. It is a workgroup barrier.
fn head_flags(tile: u32) -> u32 {
    workgroupBarrier();
    atomicStore(&head_words[thread], 0u);
    if thread == 0u {
        atomicStore(&head_words[WORKGROUP], 0u);
    }
    workgroupBarrier();
    let end = min(first_segment(tile + 1u) + 1u, segment_count());
    for (var segment = select(first_segment(tile), params.continues, tile == 0u) + thread;
         segment < end;
         segment += WORKGROUP) {
        let start = offset_of(segment);
        let place = start - tile * TILE;
        if place <= TILE && start < len {
            atomicOr(&head_words[place / ITEMS], 1u << (place % ITEMS));
        }
        if !SCANS && start >= min(offset_of(segment + 1u), len) {
            store_value(segment, IDENTITY);
        }
    }
    workgroupBarrier();
    return atomicLoad(&head_words[thread]) | ((atomicLoad(&head_words[thread + 1u]) & 1u) << ITEMS);
}

// Writes the result of each segment that ends among this thread's elements. Empty segments take slots too, so a tail
// must search for its segment.
fn store_reductions(tile: u32, heads: u32, heads_before: u32) {
    for (var tails = tail_flags(first_of(tile), heads); tails != 0u; tails &= tails - 1u) {
        let index = first_of(tile) + firstTrailingBit(tails);
        let segment = segment_of(index, tile);
        if offset_of(segment) <= index {
            store_result(segment, firstTrailingBit(tails));
        }
    }
}
