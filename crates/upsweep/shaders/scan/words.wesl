// A prefix scan of 32-bit elements by a built-in operator, in one pass over the input.
//
// Each workgroup scans one tile in registers and publishes the tile's aggregate. It then looks back over earlier tiles
// for the combination of everything before its own, and adds that to each item. Only the aggregate of each vector of
// four goes through workgroup memory, where a thread takes ROWS neighbouring ones for the block scan.
// Merrill and Garland, "Single-pass Parallel Prefix Scan with Decoupled Look-back" (2016).
//
// A look-back may have to read any earlier tile again, so a scan in place takes two dispatches. The first only stores
// each tile's prefix. The second is compiled with IN_PLACE, and uses those.

import upsweep_gpu::block::look_back::{look_back_from, publish_aggregate};
import upsweep_gpu::block::scan::RakingScan;
import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::{params, rounding_barrier};
import upsweep_gpu::util::output_words::{IN_PLACE, has_output_vector_at, store_vector, store_word};
import upsweep_gpu::util::single_pass::{claim_input_tile, last_tile};
import upsweep_gpu::util::tile::{ROWS, first_item, items, load_tile, padded, vector_in};
import package::elements::operators::{OP, SUM, VALUE_KIND, apply};
import package::elements::order::FLOAT;
import package::scan::monotonic::{add_levels, scan_threads};
@publish import upsweep_gpu::block::sum::{STATUS_WORDS, Value, from_status, to_status};
@publish import upsweep_gpu::util::input_words::{can_load_vectors, load_item, load_vector};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> input_vectors: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
@group(0) @binding(3) var<storage, read_write> output_vectors: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read_write> total: array<u32>;
@group(0) @binding(5) var<storage, read_write> tile_prefixes: array<u32>;
@group(0) @binding(6) var<storage, read_write> tile_state: array<atomic<u32>>;

struct Params {
    groups: u32,
    known_length: u32,
    input_offset: u32,
    output_offset: u32,
    total_offset: u32,
    // What every result starts from: the identity, or the total of earlier chunks.
    initial: u32,
    prefixes_only: u32,
    zero: u32,
}

const IDENTITY: u32 = constants::IDENTITY;
// Whether each result leaves its own element out.
const EXCLUSIVE: bool = constants::EXCLUSIVE;

const EXACT = OP != SUM || VALUE_KIND != FLOAT;
const MONOTONIC = !EXACT;

// It holds each vector's aggregate. Later it holds the combination of the vectors before each: of those in the tile, or
// if MONOTONIC of those that the same thread scanned.
var<workgroup> per_vector: array<Value, TILE / 4u + TILE / 128u>;
// If MONOTONIC, what comes before each thread's rake, and before the thread in its rake.
var<workgroup> per_thread: array<vec2<u32>, select(1u, WORKGROUP, MONOTONIC)>;

fn identity() -> Value {
    return IDENTITY;
}

fn combine(earlier: Value, later: Value) -> Value {
    if EXACT {
        return apply(earlier, later);
    }
    return rounding_barrier(apply(earlier, later));
}

fn scan_vector(vector: vec4<u32>) -> vec4<u32> {
    let second = combine(vector.x, vector.y);
    let third = combine(second, vector.z);
    return vec4(vector.x, second, third, combine(third, vector.w));
}

// The look-back's fallback. It groups the items as `scan_tile` does.
fn tile_aggregate(tile: u32) -> Value {
    let first = tile * TILE + thread * ITEMS;
    var own = identity();
    for (var at = first; at < first + ITEMS; at += 4u) {
        own = combine(
            own, scan_vector(vec4(load_item(at), load_item(at + 1u), load_item(at + 2u), load_item(at + 3u))).w,
        );
    }
    return scan_threads(own).aggregate;
}

// Scans each vector in its registers, and then the vectors' aggregates across the workgroup.
fn scan_tile() -> RakingScan {
    for (var row = 0u; row < ROWS; row++) {
        items[row] = scan_vector(items[row]);
        per_vector[padded(vector_in(row))] = items[row].w;
    }
    workgroupBarrier();
    var own = identity();
    for (var step = 0u; step < ROWS; step++) {
        own = combine(own, per_vector[padded(thread * ROWS + step)]);
    }
    return scan_threads(own);
}

fn share_vector_prefixes(scanned: RakingScan) {
    var running = scanned.in_rake;
    if MONOTONIC {
        per_thread[thread] = vec2(scanned.before_rake, scanned.in_rake);
        running = identity();
    }
    for (var step = 0u; step < ROWS; step++) {
        let slot = padded(thread * ROWS + step);
        let aggregate = per_vector[slot];
        per_vector[slot] = running;
        running = combine(running, aggregate);
    }
}

fn monotonic_results_in(row: u32, before_tile: Value) -> vec4<u32> {
    let outer = per_thread[vector_in(row) / ROWS];
    let before_vector = per_vector[padded(vector_in(row))];
    let own = select(items[row], vec4(identity(), items[row].xyz), EXCLUSIVE);
    return vec4(
        add_levels(before_tile, outer.x, outer.y, combine(before_vector, own.x)),
        add_levels(before_tile, outer.x, outer.y, combine(before_vector, own.y)),
        add_levels(before_tile, outer.x, outer.y, combine(before_vector, own.z)),
        add_levels(before_tile, outer.x, outer.y, combine(before_vector, own.w)),
    );
}

fn results_in(row: u32, before_tile: Value) -> vec4<u32> {
    if MONOTONIC {
        return monotonic_results_in(row, before_tile);
    }
    let before = combine(before_tile, per_vector[padded(vector_in(row))]);
    let own = items[row];
    let sums = vec4(combine(before, own.x), combine(before, own.y), combine(before, own.z), combine(before, own.w));
    return select(sums, vec4(before, sums.xyz), EXCLUSIVE);
}

fn store_tile(tile: u32, len: u32, prefix: Value) {
    let start = params.output_offset + tile * TILE;
    if (tile + 1u) * TILE <= len && has_output_vector_at(start) {
        for (var row = 0u; row < ROWS; row++) {
            store_vector(start, vector_in(row), results_in(row, prefix));
        }
        return;
    }
    for (var row = 0u; row < ROWS; row++) {
        let results = results_in(row, prefix);
        for (var word = 0u; word < 4u; word++) {
            if first_item(tile, row) + word < len {
                store_word(start + 4u * vector_in(row) + word, results[word]);
            }
        }
    }
}

fn main(group: u32) {
    let own = claim_input_tile();
    let tile = own.tile;
    if tile > last_tile(own.len) {
        return;
    }
    load_tile(tile, own.len, identity());
    let scanned = scan_tile();
    if !IN_PLACE {
        publish_aggregate(tile, scanned.aggregate);
    }
    share_vector_prefixes(scanned);

    var prefix: Value;
    if IN_PLACE {
        prefix = tile_prefixes[tile];
    } else {
        prefix = look_back_from(params.initial, tile, scanned.aggregate);
        if thread == 0u && tile == last_tile(own.len) {
            total[params.total_offset] = combine(prefix, scanned.aggregate);
        }
    }

    workgroupBarrier();
    if params.prefixes_only == 0u {
        store_tile(tile, own.len, prefix);
    } else if thread == 0u {
        tile_prefixes[tile] = prefix;
    }
}
