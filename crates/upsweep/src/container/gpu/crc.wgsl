// The CRC-32 of a run of words, by a whole workgroup. `crc.rs` makes its constants.
//
// A CRC is a sum of the words times powers of x. Each thread sums every WORKGROUP-th word by Horner's
// rule, with the words counted from the end so that its last power is fixed.
//
// Needs `checked_word(kind, index)`, called with rising indices, and `take_word(index, word)`.

alias Value = u32;

fn identity() -> Value {
    return 0u;
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier ^ later;
}

// Each value of each byte of a word, times x^(32·WORKGROUP).
var<workgroup> strides: array<u32, 1024u>;

// A barrier must come between this and `crc_of`.
fn load_strides() {
    for (var at = thread; at < 1024u; at += WORKGROUP) {
        strides[at] = crc_constants[at];
    }
}

fn stride(sum: u32) -> u32 {
    return strides[sum & 0xffu] ^ strides[256u + ((sum >> 8u) & 0xffu)] ^ strides[512u + ((sum >> 16u) & 0xffu)] ^ strides[768u + (sum >> 24u)];
}

fn crc_product(a: u32, b: u32) -> u32 {
    var product = 0u;
    for (var bit = 0u; bit < 32u; bit++) {
        product = (product >> 1u) ^ (CRC_POLYNOMIAL * (product & 1u)) ^ (b * ((a >> bit) & 1u));
    }
    return product;
}

// `count` is above 0. All threads call it, and it is a barrier.
fn crc_of(kind: u32, count: u32) -> u32 {
    let power = crc_constants[1024u + thread];
    var sum = 0u;
    // Indices before the first wrap around, and their words count as zeros.
    for (var left = (count + TILE - 1u) / TILE * TILE; left > 0u; left -= TILE) {
        let first = count - left + thread;
        var words: array<u32, ITEMS>;
        for (var item = 0u; item < ITEMS; item++) { // unroll
            words[item] = 0u;
            if first + item * WORKGROUP < count {
                words[item] = checked_word(kind, first + item * WORKGROUP);
            }
        }
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let index = first + item * WORKGROUP;
            if index < count {
                take_word(index, words[item]);
            }
            sum = stride(sum) ^ select(words[item], ~words[item], index == 0u);
        }
    }
    return ~scan_workgroup(crc_product(sum, power)).total;
}
