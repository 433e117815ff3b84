// One round: each key of a segment that is still in pieces finds its place among those of the neighbouring piece.
// Workgroups stride over the tiles, and pass over those with no such segment.

fn key_at(in_spare: bool, index: u32) -> Key {
    if in_spare {
        return spare_keys[index];
    }
    return own_keys[params.own_keys_at + index];
}

fn merge_key(index: u32, bounds: vec2<u32>, in_spare: bool) {
    let piece = RUN << params.round;
    let left = index - (index - bounds.x) % (2u * piece);
    let right = min(left + piece, bounds.y);
    let is_right = index >= right;
    let key = key_at(in_spare, index);
    var value = Payload();
    if WITH_VALUES && in_spare {
        value = spare_values[index];
    } else if WITH_VALUES {
        value = values[params.values_at + index];
    }

    let rank = rank_of(key);
    var low = select(right, left, is_right);
    var high = select(min(right + piece, bounds.y), right, is_right);
    while low < high {
        let middle = (low + high) / 2u;
        let other = rank_of(key_at(in_spare, middle));
        let is_passed = select(is_below(other, rank), !is_below(rank, other), is_right);
        low = select(low, middle + 1u, is_passed);
        high = select(middle, high, is_passed);
    }
    put(!in_spare, index + low - right, key, value);
}

fn main(group: u32) {
    if firsts[MARKS + params.round] == 0u {
        return;
    }
    for (var tile = group; tile * STARTS < element_count(); tile += params.groups) {
        let end = select(0u, min((tile + 1u) * STARTS, element_count()), tile_rounds[tile] > params.round);
        for (var index = tile * STARTS + thread; index < end; index += WORKGROUP) {
            let bounds = bounds_of(index, tile);
            let rounds = rounds_for(bounds.y - bounds.x);
            if params.round < rounds {
                merge_key(index, bounds, (rounds - params.round) % 2u == 1u);
            }
        }
    }
}
