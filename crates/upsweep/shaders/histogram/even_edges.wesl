// Turns the range that `find_range.wesl` left in `table` into the thresholds of even bins, without a trip to the host.
//
// A sample on an edge must land in the same bin as in NumPy. So each thread takes the steps of `numpy.linspace` for its
// own edges, with the same roundings: those of f32 for float samples, and those of f64 for integers.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::elements::order::{FLOAT, SIGN, float_of_key};
import package::histogram::bins::{HIGH, HIGHEST_KEY, INVERTED_LOW, TABLE_HEADER, UNREACHABLE_BINS};
import package::histogram::samples::{KEY_BIAS, SAMPLE_KIND};
import package::soft_float::{
    LOWEST_EXPONENT, ONE, Float, negated, product_of, quotient_of, rounded, shifted_down, shifted_down_sticky, sum_of,
    wide_negation, wide_sum,
};

@group(0) @binding(0) var<storage, read_write> table: array<atomic<u32>>;
// The lowest and the highest sample.
@group(0) @binding(1) var<storage, read_write> range: array<u32>;

struct Params {
    groups: u32,
    range_offset: u32,
    bins: u32,
}

const DIGITS = select(53, 24, SAMPLE_KIND == FLOAT);

fn number_of_key(key: u32) -> Float {
    if SAMPLE_KIND != FLOAT {
        return rounded(key < KEY_BIAS, 0, ONE * (max(key, KEY_BIAS) - min(key, KEY_BIAS)));
    }
    let magnitude = float_of_key(key) & ~SIGN;
    let scale = max(magnitude >> 23u, 1u) - 1u;
    return Float(key < SIGN, LOWEST_EXPONENT + i32(scale), ONE * (magnitude - (scale << 23u)));
}

fn key_of_float(x: Float) -> u32 {
    let bits = (u32(x.exponent - LOWEST_EXPONENT) << 23u) + x.digits.x;
    return select(SIGN + bits, SIGN - bits, x.negative);
}

// For integers the threshold is the edge rounded up, which may be above every key.
fn store_threshold(bin: u32, edge: Float, high: Float) {
    var key: u32;
    if SAMPLE_KIND == FLOAT {
        key = min(key_of_float(edge), key_of_float(high));
    } else {
        let halves = shifted_down_sticky(edge.digits, u32(-1 - edge.exponent));
        let ceiling = select(
            shifted_down(wide_sum(halves, ONE), 1u), wide_negation(shifted_down(halves, 1u)), edge.negative,
        );
        let biased = wide_sum(ceiling, ONE * KEY_BIAS);
        key = biased.x;
        if biased.y != 0u {
            atomicMax(&table[UNREACHABLE_BINS], params.bins - bin);
        }
    }
    atomicStore(&table[TABLE_HEADER + bin], key);
}

// With no finite samples, the range is 0 to 1.
fn key_range() -> vec2<u32> {
    let found = vec2(~atomicLoad(&table[INVERTED_LOW]), atomicLoad(&table[HIGH]));
    let zero_to_one = select(KEY_BIAS + vec2(0u, 1u), SIGN + vec2(0u, 0x3f800000u), SAMPLE_KIND == FLOAT);
    return select(found, zero_to_one, found.x > found.y);
}

fn main(group: u32) {
    let keys = key_range();
    if group == 0u && thread < 2u {
        let key = keys[thread];
        range[params.range_offset + thread] = select(key - KEY_BIAS, float_of_key(key), SAMPLE_KIND == FLOAT);
        atomicStore(&table[HIGHEST_KEY], keys.y);
    }

    // NumPy widens a range of one value by a half on each side.
    let margin = rounded(false, -1, ONE * u32(keys.x == keys.y));
    let low = sum_of(number_of_key(keys.x), negated(margin));
    let high = sum_of(number_of_key(keys.y), margin);
    let stride = quotient_of(sum_of(high, negated(low)), params.bins);

    let end = min((group + 1u) * TILE, params.bins);
    for (var bin = group * TILE + thread; bin < end; bin += WORKGROUP) {
        store_threshold(bin, sum_of(product_of(stride, bin), low), high);
    }
}
