// Guesses a key's bin as if the bins were even, checks the guess against the thresholds, and bisects
// if it was wrong. Floats only steer: the result comes from comparing integers.

var<workgroup> local_thresholds: array<u32, max(LOCAL_EDGES, 1u)>;

var<private> last_bin: u32;
var<private> lowest: u32;
var<private> highest: u32;
var<private> origin: f32;
var<private> bins_per_unit: f32;

fn threshold(bin: u32) -> u32 {
    if LOCAL_EDGES > 0u {
        return local_thresholds[bin % max(LOCAL_EDGES, 1u)];
    }
    return table[TABLE_HEADER + bin];
}

fn position(key: u32) -> f32 {
    return select(f32(key - lowest), bitcast<f32>(float_of_key(key)), KIND == FLOAT);
}

fn load_bins() {
    for (var bin = thread; bin < min(LOCAL_EDGES, params.bins); bin += WORKGROUP) {
        local_thresholds[bin] = table[TABLE_HEADER + bin];
    }
    let reachable = params.bins - table[UNREACHABLE_BINS];
    last_bin = max(reachable, 1u) - 1u;
    lowest = select(table[TABLE_HEADER], 1u, reachable == 0u);
    highest = select(table[HIGHEST_KEY], 0u, reachable == 0u);
    origin = position(lowest);
    bins_per_unit = f32(reachable) / (position(highest) - origin);
}

fn has_bin(key: u32) -> bool {
    return key >= lowest && key <= highest;
}

fn bin_of(key: u32) -> u32 {
    let guess = min(u32((position(key) - origin) * bins_per_unit), last_bin);
    let start = threshold(guess);
    let next = threshold(guess + 1u);
    if start <= key && (key < next || guess == last_bin) {
        return guess;
    }
    var bin = select(0u, guess + 1u, start <= key);
    var most = select(guess - 1u, last_bin, start <= key);
    while bin < most {
        let middle = (bin + most + 1u) / 2u;
        if threshold(middle) <= key {
            bin = middle;
        } else {
            most = middle - 1u;
        }
    }
    return bin;
}
