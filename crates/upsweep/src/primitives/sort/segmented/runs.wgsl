// A segment is cut into runs of RUN keys from its start, which are sorted and then merged in rounds. Each round
// goes from one copy to the other, so a segment starts in the copy that makes it end in the caller's.

fn rounds_for(len: u32) -> u32 {
    let doublings = 32u - countLeadingZeros((max(len, 1u) - 1u) / RUN);
    return (doublings + WAY_BITS - 1u) / WAY_BITS;
}

// Where an element's segment starts and ends. One that is in none is a segment by itself.
fn bounds_of(index: u32, tile: u32) -> vec2<u32> {
    let segment = segment_of(index, tile);
    let bounds = vec2(offset_of(segment), min(offset_of(segment + 1u), element_count()));
    return select(vec2(index, index + 1u), bounds, bounds.x <= index && index < bounds.y);
}

fn put(into_spare: bool, place: u32, key: Key, value: Payload) {
    if into_spare {
        spare_keys[place] = key;
        if WITH_VALUES {
            spare_values[place] = value;
        }
    } else {
        own_keys[params.own_keys_at + place] = key;
        if WITH_VALUES {
            values[params.values_at + place] = value;
        }
    }
}
