// Finds how many flagged items of a tile come before each one, which is where a compaction puts it.
//
// A scan wants each thread to own ITEMS neighbouring items, CUB's blocked arrangement, but `tile.wesl` loads them
// striped. Transposing the items would take a tile of workgroup memory. So only their flags are transposed, as one word
// for each thread, and ITEMS can be at most 32. One block scan of the flags' counts then serves the whole tile, and
// each thread looks up the results for the items that it really holds.

import package::block::thread::{ITEMS, TILE, WORKGROUP, thread};
import package::util::tile::{ROWS, padded};
import kernel::Value;

var<workgroup> flag_words: array<u32, WORKGROUP + WORKGROUP / 32u>;
var<workgroup> blocked_prefixes: array<Value, WORKGROUP>;

// The index in the whole input of this thread's first item in the blocked arrangement.
fn blocked_start(tile: u32) -> u32 {
    return tile * TILE + thread * ITEMS;
}

// The flags of this thread's vector in one row, at their place in its word of striped flags.
fn row_flags(row: u32, flags: vec4<bool>) -> u32 {
    let bits = select(vec4(0u), vec4(1u, 2u, 4u, 8u) << vec4(4u * row), flags);
    return bits.x | bits.y | bits.z | bits.w;
}

// Takes the `row_flags` of all rows, and returns the flags of this thread's blocked items that lie before `len`. A
// barrier must come between this and `share_prefix`.
fn striped_to_blocked(tile: u32, len: u32, striped: u32) -> u32 {
    flag_words[padded(thread)] = striped;
    workgroupBarrier();
    var blocked = 0u;
    for (var step = 0u; step < ROWS; step++) {
        let vector = thread * ROWS + step;
        blocked |= ((flag_words[padded(vector % WORKGROUP)] >> (vector / WORKGROUP * 4u)) & 15u) << (4u * step);
    }
    let first = blocked_start(tile);
    return extractBits(blocked, 0u, min(max(len, first) - first, ITEMS));
}

// Leaves this thread's blocked flags and its result of the block scan for `flags_at`. A barrier must come between them.
fn share_prefix(blocked: u32, prefix: Value) {
    flag_words[thread] = blocked;
    blocked_prefixes[thread] = prefix;
}

// What is known of one vector of the tile, from the thread that owns it in the blocked arrangement.
struct VectorFlags {
    // The vector's own four flags are the lowest bits. The others mean nothing.
    own: u32,
    // The flags of that thread's earlier items, with the nearest in the highest bit.
    earlier: u32,
    // That thread's result of the block scan.
    prefix: Value,
}

fn flags_at(vector: u32) -> VectorFlags {
    let owner = vector / ROWS;
    let shift = vector % ROWS * 4u;
    return VectorFlags(flag_words[owner] >> shift, (flag_words[owner] << 1u) << (31u - shift), blocked_prefixes[owner]);
}
