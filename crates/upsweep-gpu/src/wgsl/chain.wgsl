// What every single-pass kernel shares: claiming a tile, and the words that tiles publish.
//
// `state` holds the length, a tile counter for each pass, and from HEADER on the tiles' words.
// Atomics are relaxed, so a flag vouches only for the bits in its own word.

const FLAG_SHIFT = 29u;
const PAYLOAD = (1u << FLAG_SHIFT) - 1u;

const MISSING = 0u;
// The payload covers this tile alone.
const TOTAL = 1u;
// The payload covers this tile and all before it.
const PREFIX = 2u;

struct Claim {
    tile: u32,
    len: u32,
}

var<workgroup> claimed: Claim;
// Where a look-back's threads say which earlier tile needs attention. Zero between uses.
var<workgroup> attention: atomic<u32>;

// Tiles go out in the order that workgroups start, so each earlier tile is already under way.
fn claim_tile(sweep: u32) -> Claim {
    if thread == 0u {
        claimed = Claim(atomicAdd(&state[1u + sweep], 1u), atomicLoad(&state[0]));
        atomicStore(&attention, 0u);
    }
    return workgroupUniformLoad(&claimed);
}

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
