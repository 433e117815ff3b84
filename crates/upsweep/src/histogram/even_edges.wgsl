// Turns the range in `table` into the thresholds of even bins, a tile of them per workgroup.
//
// The steps and their roundings are those of `numpy.linspace`: in f32 for floats, in f64 for
// integers.

const DIGITS = select(53u, 24u, KIND == FLOAT);
// The bit of the smallest f32. The edges of integers come nowhere near it.
const LOWEST_BIT = POINT - 149u;

fn nearest(x: Fixed) -> Fixed {
    return rounded(x, DIGITS, LOWEST_BIT);
}

fn number_of_key(key: u32) -> Fixed {
    if KIND != FLOAT {
        return multiply_add(place(KEY_BIAS, POINT), -1, place(key, POINT));
    }
    let magnitude = float_of_key(key) & ~SIGN;
    let scale = max(magnitude >> 23u, 1u) - 1u;
    return scaled(place(magnitude - (scale << 23u), LOWEST_BIT + scale), select(1, -1, key < SIGN));
}

fn key_of_float(x: Fixed) -> u32 {
    let magnitude = scaled(x, sign_of(x));
    let last = last_kept_bit(magnitude, DIGITS, LOWEST_BIT);
    let bits = ((last - LOWEST_BIT) << 23u) + word_at(magnitude, last);
    return select(SIGN + bits, SIGN - bits, sign_of(x) < 0);
}

fn store_threshold(bin: u32, edge: Fixed, high: Fixed) {
    var key: u32;
    if KIND == FLOAT {
        key = min(key_of_float(edge), key_of_float(high));
    } else {
        // Adding the bias and just under 1 leaves the key above the point, rounded up.
        let up = multiply_add(place(1u, 0u), -1, multiply_add(place(KEY_BIAS + 1u, POINT), 1, edge));
        key = word_at(up, POINT);
        if word_at(up, POINT + 32u) != 0u {
            atomicMax(&table[UNREACHABLE_BINS], params.bins - bin);
        }
    }
    atomicStore(&table[TABLE_HEADER + bin], key);
}

fn key_range() -> vec2<u32> {
    let found = vec2(~atomicLoad(&table[INVERTED_LOW]), atomicLoad(&table[HIGH]));
    let zero_to_one = select(KEY_BIAS + vec2(0u, 1u), SIGN + vec2(0u, 0x3f800000u), KIND == FLOAT);
    return select(found, zero_to_one, found.x > found.y);
}

fn main(group: u32) {
    let keys = key_range();
    if group == 0u && thread < 2u {
        let key = keys[thread];
        range[params.range_at + thread] = select(key - KEY_BIAS, float_of_key(key), KIND == FLOAT);
        atomicStore(&table[HIGHEST_KEY], keys.y);
    }

    let apart = i32(keys.x == keys.y);
    let half = place(1u, POINT - 1u);
    let low = nearest(multiply_add(half, -apart, number_of_key(keys.x)));
    let high = nearest(multiply_add(half, apart, number_of_key(keys.y)));
    let stride = nearest(divide(nearest(multiply_add(low, -1, high)), params.bins));

    let end = min((group + 1u) * TILE, params.bins);
    for (var bin = group * TILE + thread; bin < end; bin += WORKGROUP) {
        store_threshold(bin, nearest(multiply_add(nearest(scaled(stride, i32(bin))), 1, low)), high);
    }
}
