// Stream compaction of 32-bit elements, or of their indices, in one pass and in order.
//
// Each workgroup tests one tile in registers, and scans the flags to give each kept item its place within the tile. The
// look-back gives the number kept by all earlier tiles. The kept items are then packed together in workgroup memory, so
// that neighbouring threads write neighbouring words.

import upsweep_gpu::block::look_back::{look_back, publish_aggregate};
import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::util::compact::{VectorFlags, flags_at, row_flags, share_prefix, striped_to_blocked};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::single_pass::{claim_input_tile, last_tile};
import upsweep_gpu::util::tile::{ROWS, first_item, items, load_tile, vector_in};
import package::elements::order::{FLOAT, SIGNED, UNSIGNED};
import package::select::predicate::{Predicate, is_in_span, load_tested};
@publish import upsweep_gpu::util::input_words::{can_load_vectors, load_item, load_vector};
@publish import package::select::counts::{EXACT, STATUS_WORDS, Value, combine, from_status, identity, to_status};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> input_vectors: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> tested: array<u32>;
@group(0) @binding(3) var<storage, read_write> output: array<u32>;
@group(0) @binding(4) var<storage, read_write> count: array<u32>;
@group(0) @binding(5) var<storage, read_write> tile_state: array<atomic<u32>>;

struct Params {
    predicate: Predicate,
    groups: u32,
    known_length: u32,
    input_offset: u32,
    tested_offset: u32,
    output_offset: u32,
    count_offset: u32,
    writes_indices: u32,
    // Whether the predicate is applied to `tested`. Otherwise it is applied to `input`, which is then read only once.
    tests_apart: u32,
}

// The kept items go out in bands of two rows. Space for a whole tile would halve the workgroups that run at once.
const BANDS = (ITEMS + 7u) / 8u;
var<workgroup> staged: array<u32, 2u * 4u * WORKGROUP>;

fn are_in_span(kind: u32, words: vec4<u32>) -> vec4<bool> {
    return vec4(
        is_in_span(kind, words.x), is_in_span(kind, words.y), is_in_span(kind, words.z), is_in_span(kind, words.w),
    );
}

fn test_items(kind: u32) -> u32 {
    var flags = 0u;
    for (var row = 0u; row < ROWS; row++) {
        flags |= row_flags(row, are_in_span(kind, items[row]));
    }
    return flags;
}

fn test_apart(tile: u32, len: u32) -> u32 {
    var flags = 0u;
    for (var row = 0u; row < ROWS && first_item(tile, row) < len; row++) {
        let at = min(first_item(tile, row) + vec4(0u, 1u, 2u, 3u), vec4(len - 1u));
        let words = vec4(load_tested(at.x), load_tested(at.y), load_tested(at.z), load_tested(at.w));
        flags |= row_flags(row, are_in_span(params.predicate.kind, words));
    }
    return flags;
}

// Loads the tile, and returns a bit for each of this thread's blocked items that is kept.
fn test_tile(tile: u32, len: u32) -> u32 {
    var flags = 0u;
    if params.tests_apart != 0u {
        flags = test_apart(tile, len);
    }
    if params.tests_apart == 0u || params.writes_indices == 0u {
        load_tile(tile, len, 0u);
    }
    if params.tests_apart == 0u && params.predicate.kind == FLOAT {
        flags = test_items(FLOAT);
    } else if params.tests_apart == 0u {
        flags = test_items(select(UNSIGNED, SIGNED, params.predicate.kind == SIGNED));
    }
    return striped_to_blocked(tile, len, select(flags, ~flags, params.predicate.is_inverted != 0u));
}

// The look-back's fallback.
fn tile_aggregate(tile: u32) -> Value {
    var kept = 0u;
    for (var at = tile * TILE + thread; at < (tile + 1u) * TILE; at += WORKGROUP) {
        var word: u32;
        if params.tests_apart == 0u {
            word = load_item(at);
        } else {
            word = load_tested(at);
        }
        kept += u32(is_in_span(params.predicate.kind, word)) ^ params.predicate.is_inverted;
    }
    return block_reduce(kept);
}

// How many items of the tile are kept before a vector.
fn kept_before(flags: VectorFlags) -> u32 {
    return flags.prefix + countOneBits(flags.earlier);
}

fn stage_row(row: u32, first_slot: u32) {
    let flags = flags_at(vector_in(row));
    var slot = kept_before(flags) - first_slot;
    for (var word = 0u; word < 4u; word++) {
        if (flags.own & (1u << word)) != 0u {
            staged[slot] = items[row][word];
            slot++;
        }
    }
}

fn store_kept(prefix: u32, kept: u32) {
    var done = 0u;
    for (var band = 0u; band < BANDS; band++) { // unroll
        stage_row(2u * band, done);
        if 2u * band + 1u < ROWS {
            stage_row(2u * band + 1u, done);
        }
        var end = kept;
        if band + 1u < BANDS {
            end = kept_before(flags_at((band + 1u) * 2u * WORKGROUP));
        }
        workgroupBarrier();
        for (var at = thread; at < end - done; at += WORKGROUP) {
            output[params.output_offset + prefix + done + at] = staged[at];
        }
        workgroupBarrier();
        done = end;
    }
}

fn replace_items_by_indices(tile: u32) {
    for (var row = 0u; row < ROWS; row++) {
        items[row] = first_item(tile, row) + vec4(0u, 1u, 2u, 3u);
    }
}

fn main(group: u32) {
    let own = claim_input_tile();
    let tile = own.tile;
    if tile > last_tile(own.len) {
        return;
    }
    let kept = test_tile(tile, own.len);
    let scanned = block_scan(countOneBits(kept));
    publish_aggregate(tile, scanned.aggregate);
    share_prefix(kept, scanned.exclusive);
    let prefix = look_back(tile, scanned.aggregate);

    workgroupBarrier();
    if params.writes_indices != 0u {
        replace_items_by_indices(tile);
    }
    store_kept(prefix, scanned.aggregate);
    if thread == 0u && tile == last_tile(own.len) {
        count[params.count_offset] = prefix + scanned.aggregate;
    }
}
