// One workgroup folds one tile, and a thread ITEMS neighbouring elements of it. The look-back gives what the
// segment at the tile's start has so far. A scan then writes every result, and a reduction those at tails.
//
// Needs `heads_of(tile)`: a bit for each of the thread's elements, and for the next, that starts a segment;
// and `put_reductions(tile, heads, heads_before)`.

var<private> len: u32;
// The values, and later the results.
var<private> results: array<array<u32, VALUE_WORDS>, ITEMS>;

fn first_of(tile: u32) -> u32 {
    return tile * TILE + thread * ITEMS;
}

fn value_of(element: array<u32, INPUT_WORDS>, index: u32, given: array<u32, ARGUMENT_WORDS>) -> array<u32, VALUE_WORDS> {
    return value_from(transform_words(element, array(params.first_index + index), given), 0u).words;
}

fn tile_total(tile: u32) -> Value {
    let heads = heads_of(tile);
    var own = identity();
    for (var item = 0u; item < ITEMS; item++) {
        let index = first_of(tile) + item;
        own = combine(own, Value(value_of(SOURCE_element(index), index, given_arguments()), (heads >> item) & 1u));
    }
    return scan_threads(own).total;
}

fn load_values(first: u32) {
    let words = SOURCE_stretch(first, select(0u, len, READS));
    let given = given_arguments();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        var element: array<u32, INPUT_WORDS>;
        for (var word = 0u; word < INPUT_WORDS; word++) { // unroll
            element[word] = words[item * INPUT_WORDS + word];
        }
        // The caller's `transform` must not see the padding: it may never end on that.
        results[item] = IDENTITY;
        if first + item < len {
            results[item] = value_of(element, first + item, given);
        }
    }
}

fn fold_values(start: Value, heads: u32, keeps: bool) -> Value {
    var running = start;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let head = (heads >> item) & 1u;
        let before = pick(running, identity(), head != 0u);
        running = combine(running, Value(results[item], head));
        if keeps {
            results[item] = pick(running, before, EXCLUSIVE).words;
        }
    }
    return running;
}

// Completes results that so far cover only this thread's own elements.
fn nest_results(before_tile: Value, raked: Raked, heads: u32) {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let own = Value(results[item], heads & ((2u << item) - 1u));
        results[item] = nested(before_tile, raked.before_rake, raked.in_rake, own).words;
    }
}

// Writes one result as an element of the output. An index that varies would send them all to memory.
fn put_result(slot: u32, item: u32) {
    var result = identity();
    for (var other = 0u; other < ITEMS; other++) { // unroll
        result = pick(result, Value(results[other], 0u), other == item);
    }
    put_words(slot, result.words);
}

fn put_words(slot: u32, words: array<u32, VALUE_WORDS>) {
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        output[params.output_at + slot * VALUE_WORDS + word] = words[word];
    }
}

// A bit for each of the thread's elements that ends a segment.
fn tails_of(first: u32, heads: u32) -> u32 {
    let to_last = len - 1u - first;
    return ((heads >> 1u) | select(0u, 1u << to_last, to_last < ITEMS)) & ((1u << min(max(len, first) - first, ITEMS)) - 1u);
}

fn result_word(word: u32) -> u32 {
    return results[word / VALUE_WORDS][word % VALUE_WORDS];
}

fn put_scan(first: u32) {
    let start = params.output_at + first * VALUE_WORDS;
    if first + ITEMS <= len && output_has_quad_at(start) {
        for (var at = 0u; at < ITEMS * VALUE_WORDS; at += 4u) {
            set_output_quad(start, at / 4u, vec4(result_word(at), result_word(at + 1u), result_word(at + 2u), result_word(at + 3u)));
        }
        return;
    }
    for (var item = 0u; item < ITEMS && first + item < len; item++) {
        put_result(first + item, item);
    }
}

// Where the first of two passes in place leaves what comes before a tile: at the far end of the state.
fn prefix_at(tile: u32) -> u32 {
    return arrayLength(&state) - (tile + 1u) * VALUE_WORDS;
}

fn before_tile(tile: u32, total: Value) -> Value {
    var before = Value(initial(), params.continues);
    if IN_PLACE {
        for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
            before.words[word] = atomicLoad(&state[prefix_at(tile) + word]);
        }
        return before;
    }
    publish(tile, TOTAL, total);
    return look_back_from(before, tile, total);
}

fn put_total(all: Value) {
    if COUNTS {
        total[params.total_at] = all.heads;
        return;
    }
    for (var word = 0u; word < TOTAL_WORDS; word++) { // unroll
        total[params.total_at + word] = all.words[word];
    }
}

fn main(group: u32) {
    let claim = claim_tile();
    let tile = claim.tile;
    let last_tile = (max(claim.len, 1u) - 1u) / TILE;
    if tile > last_tile {
        return;
    }
    len = claim.len;
    load_values(first_of(tile));
    let heads = heads_of(tile);
    let scanned = scan_threads(fold_values(identity(), heads, NESTED));
    let before = before_tile(tile, scanned.total);
    if thread == 0u && tile == last_tile {
        put_total(combine(before, scanned.total));
    }

    if params.prefixes_only != 0u {
        for (var word = 0u; word < VALUE_WORDS && thread == 0u; word++) {
            atomicStore(&state[prefix_at(tile) + word], before.words[word]);
        }
        return;
    }
    let start = combine(before, scanned.in_rake);
    if NESTED {
        nest_results(before, scanned, heads);
    } else {
        _ = fold_values(start, heads, true);
    }
    if SCANS {
        put_scan(first_of(tile));
    } else {
        put_reductions(tile, heads, start.heads);
    }
}
