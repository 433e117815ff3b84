// Run-length encoding in which every block of `params.block_size` elements can be decoded by itself.
//
// It is the single pass of `rle/encode.wesl`, with a run cut at the end of every block. The count of runs so far then
// also gives each block's offset. These blocks are what the API calls tiles, and have nothing to do with a workgroup's.

import upsweep_gpu::block::look_back::{look_back, publish_aggregate};
import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import upsweep_gpu::util::compact::blocked_start;
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::input_bytes::{ITEM_BYTES, open_input_bytes};
import upsweep_gpu::util::single_pass::{claim_input_tile, last_tile};
import package::rle::tails::{find_tails, scan_tails, store_runs};
@publish import package::rle::tails::{EXACT, STATUS_WORDS, Value, combine, from_status, identity, to_status};
@if(PACKED) @publish import upsweep_gpu::util::input_bytes::{can_load_vectors, load_item, load_vector};
@if(!PACKED) @publish import upsweep_gpu::util::input_words::{can_load_vectors, load_item, load_vector};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> input_vectors: array<vec4<u32>>;
// The word of `pairs` at which each block starts, and where the last one ends.
@group(0) @binding(2) var<storage, read_write> offsets: array<u32>;
// A value and a length for each run.
@group(0) @binding(3) var<storage, read_write> pairs: array<u32>;
@group(0) @binding(4) var<storage, read_write> tile_state: array<atomic<u32>>;

struct Params {
    groups: u32,
    known_length: u32,
    input_offset: u32,
    offsets_offset: u32,
    pairs_offset: u32,
    block_size: u32,
    // Runs past this many are counted, but not written.
    max_runs: u32,
}

// Whether elements are narrower than a word.
const PACKED: bool = constants::PACKED;

// A bit for each of this thread's blocked items that ends a block, or the input.
fn block_end_flags(tile: u32, len: u32) -> u32 {
    let first = blocked_start(tile);
    var flags = 0u;
    let end = min(first + ITEMS, len);
    for (var at = (first / params.block_size + 1u) * params.block_size; at <= end; at += params.block_size) {
        flags |= 1u << (at - 1u - first);
    }
    return flags | select(0u, 1u << (len - 1u - first), first < len && end == len);
}

fn store_run(slot: u32, value: u32, length: u32) {
    if slot < params.max_runs {
        pairs[params.pairs_offset + 2u * slot] = value;
        pairs[params.pairs_offset + 2u * slot + 1u] = length;
    }
}

fn store_offsets(tile: u32, len: u32, tails: u32, runs_before: u32) {
    if tile == 0u && thread == 0u {
        offsets[params.offsets_offset] = 0u;
    }
    for (var ends = block_end_flags(tile, len); ends != 0u; ends &= ends - 1u) {
        let item = firstTrailingBit(ends);
        let block = (blocked_start(tile) + item) / params.block_size;
        offsets[params.offsets_offset + block + 1u] = 2u * (runs_before + countOneBits(tails << (31u - item)));
    }
}

// The look-back's fallback. A stalled tile is never the last, so the item after it exists.
fn tile_aggregate(tile: u32) -> Value {
    var own = identity();
    for (var at = tile * TILE + thread; at < (tile + 1u) * TILE; at += WORKGROUP) {
        if load_item(at) != load_item(at + 1u) || (at + 1u) % params.block_size == 0u {
            own = Value(own.x + 1u, at + 1u);
        }
    }
    return block_reduce(own);
}

fn main(group: u32) {
    let own = claim_input_tile();
    let tile = own.tile;
    if tile > last_tile(own.len) {
        return;
    }
    if PACKED {
        open_input_bytes(0u, own.len * ITEM_BYTES);
    }
    let tails = find_tails(tile, own.len) | block_end_flags(tile, own.len);
    let scanned = scan_tails(tile, tails);
    publish_aggregate(tile, scanned.aggregate);
    let prefix = look_back(tile, scanned.aggregate);

    workgroupBarrier();
    store_runs(tile, prefix);
    store_offsets(tile, own.len, tails, prefix.x + scanned.exclusive.x);
}
