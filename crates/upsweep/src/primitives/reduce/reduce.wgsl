// Each workgroup reduces every `params.groups`-th tile, and leaves four words in `results`.
//
// Needs an operator that commutes, with `lift(word, index)` to make a value of an element.

fn reduce_items(tile: u32, len: u32) -> Value {
    var total = identity();
    for (var row = 0u; row < ROWS; row++) {
        for (var word = 0u; word < 4u; word++) {
            let index = first_item(tile, row) + word;
            total = combine(total, select(identity(), lift(items[row][word], index), index < len));
        }
    }
    return total;
}

fn main(group: u32) {
    let len = given_length();
    var own = identity();
    for (var tile = group; tile * TILE < len; tile += params.groups) {
        load_tile(tile, len, 0u);
        own = combine(own, reduce_items(tile, len));
    }

    let total = scan_workgroup(own).total;
    if thread < 4u {
        results[group * 4u + thread] = total[thread];
    }
}
