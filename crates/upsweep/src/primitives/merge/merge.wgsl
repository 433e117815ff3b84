// One thread finds where its ITEMS outputs start on both sides, and merges from there. Of equal keys, those of
// the left go first.

fn left_key(index: u32) -> Key {
    return left[params.left_at + index];
}

fn right_key(index: u32) -> Key {
    return right[params.right_at + index];
}

fn taken_from_left(count: u32, lens: vec2<u32>) -> u32 {
    var low = max(count, lens.y) - lens.y;
    var high = min(count, lens.x);
    while low < high {
        let middle = (low + high) / 2u;
        let right_is_first = is_below(rank_of(right_key(count - 1u - middle)), rank_of(left_key(middle)));
        low = select(middle + 1u, low, right_is_first);
        high = select(high, middle, right_is_first);
    }
    return low;
}

fn main(group: u32) {
    let lens = vec2(given_length(), second_length());
    let first = min(group * TILE + thread * ITEMS, lens.x + lens.y);
    let from_left = taken_from_left(first, lens);
    var next = vec2(from_left, first - from_left);
    for (var at = first; at < min(first + ITEMS, lens.x + lens.y); at++) {
        // The side that has run out reads its last key again.
        let heads = min(next, max(lens, vec2(1u)) - 1u);
        let a = left_key(heads.x);
        let b = right_key(heads.y);
        let takes_right = next.x >= lens.x || (next.y < lens.y && is_below(rank_of(b), rank_of(a)));
        merged[params.merged_at + at] = select(a, b, takes_right);
        for (var word = 0u; word < params.value_words; word++) {
            let places = heads * params.value_words + word;
            let value = select(left_values[params.left_values_at + places.x], right_values[params.right_values_at + places.y], takes_right);
            moved[params.moved_at + at * params.value_words + word] = value;
        }
        next += select(vec2(1u, 0u), vec2(0u, 1u), takes_right);
    }
}
