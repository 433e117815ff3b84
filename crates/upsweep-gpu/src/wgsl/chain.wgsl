// What every single-pass kernel shares: the words that tiles publish.
//
// `state` holds the length, counters, and from HEADER on the tiles' words. Tiles are claimed from a
// counter in the order that workgroups start, so each earlier tile is already under way.
// Atomics are relaxed, so a flag vouches only for the bits in its own word.

const FLAG_SHIFT = 29u;
const PAYLOAD = (1u << FLAG_SHIFT) - 1u;

const MISSING = 0u;
// The payload covers this tile alone.
const TOTAL = 1u;
// The payload covers this tile and all before it.
const PREFIX = 2u;

// Where a look-back's threads say which earlier tile needs attention. Zero between uses.
var<workgroup> attention: atomic<u32>;

// The largest of the threads' bids. A barrier must come before the next call.
fn highest_bid(bid: u32) -> u32 {
    if bid != 0u {
        atomicMax(&attention, bid);
    }
    let highest = workgroupUniformLoad(&attention);
    if thread == 0u {
        atomicStore(&attention, 0u);
    }
    return highest;
}

// In tests, one tile in five publishes nothing, another leaves its words half written, and most
// never publish a prefix, so that look-backs fall back and go far.
fn is_withheld(tile: u32, flag: u32, word: u32) -> bool {
    return WITHHOLD
        && (tile % 5u == 0u || (tile % 5u == 3u && word % 2u == 1u) || (flag == PREFIX && tile % 11u != 2u));
}
