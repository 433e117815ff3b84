// Sorts the runs that `runs.wesl` describes. A workgroup sorts all that start in its window at once, if they fit one
// tile and all go to the same side.

import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::elements::keys::{Key, radix_key};
import package::elements::payload::Payload;
import package::elements::stored_keys::SortedKey;
import package::segmented_sort::runs::{RUN, Segment, first_run_in, rounds_for, segments_at_ends};
import package::segments::search::{element_count, offset_of};
import package::sort::distribution::{
    bins, clear_counters, exchange, len_of, rank_by_distribution, set_one_segment, slot_of, slot_range, start_of,
    sum_of_earlier_counters,
};
import package::sort::pairs::{contiguous, load_keys, load_values, store_at_ranks};
@publish import upsweep_gpu::block::sum::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> sorted_keys: array<SortedKey>;
@group(0) @binding(1) var<storage, read_write> sorted_values: array<Payload>;
@group(0) @binding(2) var<storage, read_write> spare_keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> spare_values: array<Payload>;
@group(0) @binding(4) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> tile_segments: array<u32>;
@group(0) @binding(6) var<storage, read_write> windows: array<u32>;

struct Params {
    groups: u32,
    sorted_keys_offset: u32,
    sorted_values_offset: u32,
    offsets_offset: u32,
    // Whether each value is its key's index, and is not read.
    makes_indices: u32,
}

var<workgroup> shared_len: u32;

// The slot of a tile at which a key lies, or else the nearer end of the tile.
fn slot_at(index: u32, first: u32, count: u32) -> u32 {
    return min(max(index, first) - first, count);
}

// Tells each key which slots its segment has. A segment adds those to the counter at its start and takes them from the
// one at its end, so a scan spreads them over its keys.
fn set_segments(ends: array<Segment, 2>, first: u32, count: u32) {
    clear_counters();
    for (var segment = ends[0].number + thread; segment <= ends[1].number; segment += WORKGROUP) {
        let start = slot_at(offset_of(segment), first, count);
        let end = slot_at(offset_of(segment + 1u), first, count);
        if start < end {
            atomicAdd(&exchange[start], slot_range(start, end - start));
            if end < TILE {
                atomicSub(&exchange[end], slot_range(start, end - start));
            }
        }
    }
    var slots = sum_of_earlier_counters();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        slots += atomicLoad(&exchange[thread * ITEMS + item]);
        atomicStore(&exchange[thread * ITEMS + item], slots);
    }
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let own = atomicLoad(&exchange[slot_of(item)]);
        // A slot may be in no segment, or in several if the offsets do not rise. It is then a segment by itself.
        let is_valid = slot_of(item) - start_of(own) < len_of(own) && start_of(own) + len_of(own) <= count;
        bins[item] = select(slot_range(slot_of(item), 1u), own, is_valid);
    }
}

fn values_at(first: u32, count: u32) -> array<Payload, ITEMS> {
    if params.makes_indices == 0u {
        return load_values(contiguous(first, count));
    }
    var indices: array<Payload, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        indices[item] = Payload(first + slot_of(item));
    }
    return indices;
}

fn sort_tile(ends: array<Segment, 2>, first: u32, count: u32, into_spare: bool) {
    let keys = load_keys(contiguous(first, count));
    if ends[1].start <= first {
        set_one_segment(count);
    } else {
        set_segments(ends, first, count);
    }
    var radix_keys: array<Key, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        radix_keys[item] = radix_key(keys[item]);
    }
    rank_by_distribution(radix_keys, count, false);
    store_at_ranks(keys, values_at(first, count), into_spare, first, count);
}

fn starts_in_spare(segment: Segment) -> bool {
    return rounds_for(segment) % 2u == 1u;
}

// A window has at most three parts: a run of its first segment, whole segments, and a run of its last.
fn sort_window(window: u32) {
    let ends = segments_at_ends(window);
    let last_run = first_run_in(window, ends[1]);
    let end = min(last_run + RUN, ends[1].end);
    var first = first_run_in(window, ends[0]);
    for (var part = 0u; part < 3u && first < end; part++) {
        var stop = end;
        var into_spare = starts_in_spare(ends[1]);
        if first < ends[0].end && starts_in_spare(ends[0]) {
            stop = min(ends[0].end, end);
            into_spare = true;
        } else if first < last_run && (into_spare || end - first > TILE) {
            stop = last_run;
            into_spare = false;
        }
        sort_tile(ends, first, min(stop - first, TILE), into_spare);
        first = stop;
    }
}

fn main(group: u32) {
    if thread == 0u {
        shared_len = element_count();
    }
    let len = workgroupUniformLoad(&shared_len);
    for (var window = group; window * RUN < len; window += params.groups) {
        sort_window(window);
    }
}
