// The status words through which the tiles of a single-pass kernel hand on their results.
//
// WGSL's atomics are relaxed, and nothing orders one workgroup's writes as another sees them. So a flag can vouch only
// for the bits of its own word: each status word has a flag in its top three bits, and a payload in the other 29.

import package::block::thread::thread;

// The words before the first tile's. They hold the input's length and the counters that hand out tiles, and they fill
// whole cache lines so that claiming a tile does not contend with polling one.
const HEADER_WORDS = 64u;
// Where a length is on the GPU, a plan copies it to this word of the header.
const STORED_LENGTH = 0u;
// This word then says how many workgroups run.
const STORED_GROUPS = 4u;

const FLAG_SHIFT = 29u;
const PAYLOAD = (1u << FLAG_SHIFT) - 1u;

// The tile has published nothing yet.
const INVALID = 0u;
// The payload covers this tile alone.
const AGGREGATE = 1u;
// The payload covers this tile and all before it.
const PREFIX = 2u;

// How many earlier tiles a look-back reads at once.
const WINDOW: u32 = constants::WINDOW;
// How often it reads a tile's status in vain before it computes that tile's aggregate itself.
const POLLS: u32 = constants::POLLS;
// For tests: whether some tiles act as if they had never been scheduled.
const WITHHOLD: bool = constants::WITHHOLD;

// It is zero between uses. Whoever claims the tile clears it at the start.
var<workgroup> running_max: atomic<u32>;

// Returns the largest of the threads' values, which is cheap when most are zero. The result counts as uniform, so a
// loop with barriers may depend on it. A barrier must come before the next call.
fn workgroup_max(value: u32) -> u32 {
    if value != 0u {
        atomicMax(&running_max, value);
    }
    let largest = workgroupUniformLoad(&running_max);
    if thread == 0u {
        atomicStore(&running_max, 0u);
    }
    return largest;
}

// In tests, one tile in five publishes nothing, another leaves its words half written, and most never publish a
// prefix. Look-backs then have to fall back, and to go far.
fn is_withheld(tile: u32, flag: u32, word: u32) -> bool {
    return WITHHOLD
        && (tile % 5u == 0u || (tile % 5u == 3u && word % 2u == 1u) || (flag == PREFIX && tile % 11u != 2u));
}
