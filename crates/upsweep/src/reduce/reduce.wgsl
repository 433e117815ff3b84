// Each workgroup reduces every `params.groups`-th tile, and leaves four words in `results`.
//
// Needs an operator that commutes, with `lift(word, index)` to make a value of an element.

fn reduce_full_tile(start: u32) -> Value {
    var words: array<u32, ITEMS>;
    for (var i = 0u; i < ITEMS; i++) {
        words[i] = input[params.input_at + start + i * WORKGROUP];
    }
    var total = identity();
    for (var i = 0u; i < ITEMS; i++) {
        total = combine(total, lift(words[i], start + i * WORKGROUP));
    }
    return total;
}

fn reduce_last_tile(start: u32, len: u32) -> Value {
    var total = identity();
    for (var index = start; index < len; index += WORKGROUP) {
        total = combine(total, lift(input[params.input_at + index], index));
    }
    return total;
}

fn main(group: u32) {
    let len = given_length();
    var own = identity();
    var tile = group;
    for (; tile < len / TILE; tile += params.groups) {
        own = combine(own, reduce_full_tile(tile * TILE + thread));
    }
    own = combine(own, reduce_last_tile(tile * TILE + thread, len));

    let total = scan_workgroup(own).total;
    if thread < 4u {
        results[group * 4u + thread] = total[thread];
    }
}
