// One round: each key of a segment that is still in pieces finds its place among those of the neighbouring pieces.
// Workgroups stride over the tiles, and pass over those with no such segment.

fn key_at(in_spare: bool, index: u32) -> Key {
    if in_spare {
        return spare_keys[index];
    }
    return own_keys[params.own_keys_at + index];
}

const WAYS = 1u << WAY_BITS;

// How many keys of a sorted piece go before one of this rank. Those of an earlier piece win ties.
fn keys_before(rank: Key, start: u32, end: u32, is_earlier: bool, in_spare: bool) -> u32 {
    var low = start;
    var high = end;
    while low < high {
        let middle = (low + high) / 2u;
        let other = rank_of(key_at(in_spare, middle));
        let is_passed = select(is_below(other, rank), !is_below(rank, other), is_earlier);
        low = select(low, middle + 1u, is_passed);
        high = select(middle, high, is_passed);
    }
    return low - start;
}

fn merge_key(index: u32, bounds: vec2<u32>, in_spare: bool) {
    let key = key_at(in_spare, index);
    var value = Payload();
    if WITH_VALUES && in_spare {
        value = spare_values[index];
    } else if WITH_VALUES {
        value = values[params.values_at + index];
    }

    let piece_bits = countTrailingZeros(RUN) + WAY_BITS * params.round;
    let own = ((index - bounds.x) >> piece_bits) % WAYS;
    var place = index - (own << piece_bits);
    let first = place - ((index - bounds.x) & ((1u << piece_bits) - 1u));
    for (var way = 1u; way < WAYS; way++) {
        let start = min(first + ((own ^ way) << piece_bits), bounds.y);
        let end = min(start + (1u << piece_bits), bounds.y);
        place += keys_before(rank_of(key), start, end, (own ^ way) < own, in_spare);
    }
    put(!in_spare, place, key, value);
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
