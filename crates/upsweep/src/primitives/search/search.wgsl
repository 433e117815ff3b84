// One thread finds the place of one query.

fn keys_before(rank: Key) -> u32 {
    var low = 0u;
    var high = second_length();
    while low < high {
        let middle = (low + high) / 2u;
        let other = rank_of(keys[params.keys_at + middle]);
        let is_passed = select(is_below(other, rank), !is_below(rank, other), params.counts_equals != 0u);
        low = select(low, middle + 1u, is_passed);
        high = select(middle, high, is_passed);
    }
    return low;
}

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    if index < given_length() {
        places[params.places_at + index] = keys_before(rank_of(queries[params.queries_at + index]));
    }
}
