// Calls `visit(key, channel)` for every sample. A workgroup takes every `params.groups`-th tile.

const PER_WORD = 32u / SAMPLE_BITS;
const SAMPLE_MASK = 0xffffffffu >> (32u - SAMPLE_BITS);

fn key_at(keys: u32, place: u32) -> u32 {
    return (keys >> (place * SAMPLE_BITS)) & SAMPLE_MASK;
}

// Visits a word that lies wholly within the slice.
fn visit_word(at: u32, word: u32) {
    let keys = keys_of(word);
    var first = at * PER_WORD - params.input_at;
    if PADDED {
        first %= params.stride;
    } else if PER_WORD % CHANNELS == 0u {
        // The same for every word, which takes the channel arithmetic out of the loop.
        first = 0u - params.input_at;
    }
    for (var turn = 0u; turn < PER_WORD; turn++) {
        // Neighbouring threads start at different channels, whose counters are in different banks.
        let place = (turn + select(0u, thread, CHANNELS > 1u)) % PER_WORD;
        var column = first + place;
        if PADDED && column >= params.stride {
            column %= params.stride;
        }
        if !PADDED || column < params.row_len {
            visit(key_at(keys, place), column % CHANNELS);
        }
    }
}

// Visits a word at either end of the slice.
fn visit_word_with_care(at: u32, len: u32) {
    let keys = keys_of(input[at]);
    for (var place = 0u; place < PER_WORD; place++) {
        // Before the slice, this wraps to more than any length.
        let index = at * PER_WORD + place - params.input_at;
        let column = select(index, index % params.stride, PADDED);
        if index < len && column < params.row_len {
            visit(key_at(keys, place), column % CHANNELS);
        }
    }
}

fn visit_samples(group: u32) {
    let len = given_length() * PER_ELEMENT;
    let end = params.input_at + len;
    let words = (end + PER_WORD - 1u) / PER_WORD;
    for (var start = group * TILE; start < words; start += params.groups * TILE) {
        if start * PER_WORD >= params.input_at && (start + TILE) * PER_WORD <= end {
            var loaded: array<vec4<u32>, ROWS>;
            for (var row = 0u; row < ROWS; row++) {
                loaded[row] = input_quad(start, row * WORKGROUP + thread);
            }
            for (var row = 0u; row < ROWS; row++) {
                for (var word = 0u; word < 4u; word++) {
                    visit_word(start + 4u * (row * WORKGROUP + thread) + word, loaded[row][word]);
                }
            }
        } else {
            for (var at = start + thread; at < min(start + TILE, words); at += WORKGROUP) {
                visit_word_with_care(at, len);
            }
        }
    }
}
