// The CRC-32 of a run of words, by a whole workgroup. `crc.rs` makes its constants.
//
// A CRC is the remainder of the words as a polynomial, so a multiple of the CRC's own may be taken off first. One
// with five terms, from Russell's Chorba, folds all words into the last tile by XOR alone. Tables, whose
// look-ups meet in the banks, serve only that tile: each thread sums every WORKGROUP-th word by Horner's rule,
// with the words counted from the end so that its last power is fixed.
//
// Needs `checked_word(kind, index)`, called with rising indices, and `take_word(index, word)`.

alias Value = u32;

fn identity() -> Value {
    return 0u;
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier ^ later;
}

// How far on a word is folded, by y^300 + y^155 + y^117 + y^89 + 1 with y = x^64. Each is above WORKGROUP, so
// a row of words needs nothing of its own.
const REACHES = vec4(290u, 366u, 422u, 600u);
const RING_LEN = 1024u;

// First a ring of the latest folded words. Then each value of each byte of a word, times x^(32·WORKGROUP).
var<workgroup> crc_room: array<u32, RING_LEN>;

// What earlier words fold onto this place of a tile.
fn folded_onto(place: u32, counts: vec4<bool>) -> u32 {
    let at = (place - REACHES) % RING_LEN;
    let parts = select(vec4(0u), vec4(crc_room[at.x], crc_room[at.y], crc_room[at.z], crc_room[at.w]), counts);
    return parts.x ^ parts.y ^ parts.z ^ parts.w;
}

fn stride(sum: u32) -> u32 {
    return crc_room[sum & 0xffu] ^ crc_room[256u + ((sum >> 8u) & 0xffu)] ^ crc_room[512u + ((sum >> 16u) & 0xffu)] ^ crc_room[768u + (sum >> 24u)];
}

fn crc_product(a: u32, b: u32) -> u32 {
    var product = 0u;
    for (var bit = 0u; bit < 32u; bit++) {
        product = (product >> 1u) ^ (CRC_POLYNOMIAL * (product & 1u)) ^ (b * ((a >> bit) & 1u));
    }
    return product;
}

fn load_whole_tile(kind: u32, first: u32) -> array<u32, ITEMS> {
    var words: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        words[item] = checked_word(kind, first + item * WORKGROUP);
    }
    for (var item = 0u; item < ITEMS; item++) { // unroll
        take_word(first + item * WORKGROUP, words[item]);
    }
    return words;
}

// Indices before the first wrap around, and their words count as zeros.
fn load_first_tile(kind: u32, first: u32, count: u32) -> array<u32, ITEMS> {
    var words = array<u32, ITEMS>();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        if first + item * WORKGROUP < count {
            words[item] = checked_word(kind, first + item * WORKGROUP);
        }
    }
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let index = first + item * WORKGROUP;
        if index < count {
            take_word(index, words[item]);
        }
        words[item] = select(words[item], ~words[item], index == 0u);
    }
    return words;
}

fn fold_into_last_tile(kind: u32, count: u32) -> array<u32, ITEMS> {
    if count > TILE {
        for (var at = thread; at < RING_LEN; at += WORKGROUP) {
            crc_room[at] = 0u;
        }
        workgroupBarrier();
    }
    let in_first_tile = (count - 1u) % TILE + 1u;
    var words = load_first_tile(kind, in_first_tile - TILE + thread, count);
    for (var start = in_first_tile; start < count; start += TILE) {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let place = item * WORKGROUP + thread;
            crc_room[place % RING_LEN] = words[item] ^ folded_onto(place, vec4(true));
            workgroupBarrier();
        }
        words = load_whole_tile(kind, start + thread);
    }
    if count > TILE {
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let place = item * WORKGROUP + thread;
            if item * WORKGROUP < REACHES.w {
                words[item] ^= folded_onto(place, vec4(place) < REACHES);
            }
        }
        workgroupBarrier();
    }
    return words;
}

// `count` is above 0. All threads call it, and it is a barrier.
fn crc_of(kind: u32, count: u32) -> u32 {
    let power = crc_constants[RING_LEN + thread];
    let words = fold_into_last_tile(kind, count);
    for (var at = thread; at < RING_LEN; at += WORKGROUP) {
        crc_room[at] = crc_constants[at];
    }
    workgroupBarrier();
    var sum = 0u;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        sum = stride(sum) ^ words[item];
    }
    return ~scan_workgroup(crc_product(sum, power)).total;
}
