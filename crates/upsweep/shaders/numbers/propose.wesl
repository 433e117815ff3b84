// Finds the mappings that are worth trying, from the distinct keys of a sample. `propose.rs` is its twin, and says why
// each is found as it is.
//
// The threads are dealt to groups. Each group gives an answer, and one from the middle of those is taken, so that a few
// keys which follow no rule do no harm. Every thread must call each function here, and gets the same result.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::scan::temp_storage;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::hidden_count;
import package::numbers::keys::float_of_key;
import package::numbers::model::all_agree;
import package::numbers::noise::denoised;
import package::numbers::number::{
    ONE, WIDE, ZERO, Number, is_less, minus, shifted_left, shifted_right, sign_bit, times, trailing_zeros,
};
import package::numbers::sample::{PER_THREAD, SAMPLES, distinct_key};
import package::numbers::scaled::{
    Scale, is_in_range, key_of_value, packed_float, reciprocal, unpacked, value_of,
};
import package::soft_float::{
    Float, Wide, negated, product_of_floats, quotient_of_floats, shifted_down, shifted_up, sum_of, wide_length,
    wide_negation, wide_product, wide_sum,
};

const GROUPS = 16u;
const TRIED = WORKGROUP / GROUPS;
const FRACTION_BITS = select(23u, 52u, WIDE);
const NONE = 0xffffffffu;

// How many distinct keys the sample has.
var<private> distinct: u32;

var<workgroup> answers: array<Number, GROUPS>;
var<workgroup> group_words: array<atomic<u32>, GROUPS>;

// The keys that a group tries are spread over the whole range.
fn tried_key(group: u32, at: u32) -> Number {
    return distinct_key((at * GROUPS + group) * distinct / WORKGROUP);
}

// The first GROUPS threads each give an answer.
fn sort_answers(answer: Number) {
    workgroupBarrier();
    if thread < GROUPS {
        answers[thread] = answer;
    }
    workgroupBarrier();
    var rank = 0u;
    for (var other = 0u; other < hidden_count(GROUPS); other++) {
        rank += u32(is_less(answers[other], answer) || (other < thread && all(answers[other] == answer)));
    }
    workgroupBarrier();
    if thread < GROUPS {
        answers[rank] = answer;
    }
    workgroupBarrier();
}

fn reset_groups(word: u32) {
    workgroupBarrier();
    if thread < GROUPS {
        atomicStore(&group_words[thread], word);
    }
    workgroupBarrier();
}

// Each group answers with the least word of its threads.
fn sort_least_of_groups(word: u32) {
    reset_groups(NONE);
    atomicMin(&group_words[thread % GROUPS], word);
    workgroupBarrier();
    sort_answers(ONE * atomicLoad(&group_words[thread % GROUPS]));
}

// This is Stein's algorithm, which needs no division. Each turn halves one of the two, at least.
fn greatest_common_divisor(one: Number, other: Number) -> Number {
    if all(one == ZERO) || all(other == ZERO) {
        return one | other;
    }
    var a = shifted_right(one, trailing_zeros(one));
    var b = other;
    for (var turn = 0u; turn < hidden_count(128u) && any(b != ZERO) && any(a != ONE); turn++) {
        let odd = shifted_right(b, trailing_zeros(b));
        b = select(minus(odd, a), minus(a, odd), is_less(odd, a));
        a = select(a, odd, is_less(odd, a));
    }
    return shifted_left(a, trailing_zeros(one | other));
}

fn common_divisor(median: Number) -> Number {
    var divisor = ZERO;
    for (var at = 0u; at < hidden_count(TRIED) && thread < GROUPS && any(divisor != ONE); at++) {
        let key = denoised(tried_key(thread, at));
        divisor = greatest_common_divisor(divisor, select(minus(key, median), minus(median, key), is_less(key, median)));
    }
    sort_answers(divisor);
    return select(answers[GROUPS / 2u], ONE, all(answers[GROUPS / 2u] == ZERO));
}

// The number whose product with a step's odd part is 1. Each turn of Newton's method doubles the bits that are right.
fn inverse_of_step(step: Number) -> Number {
    let odd = shifted_right(step, trailing_zeros(step));
    var inverse = odd;
    for (var turn = 0u; turn < 5u; turn++) {
        inverse = times(inverse, minus(2u * ONE, times(odd, inverse)));
    }
    return inverse;
}

// Whether a dictionary would bring the keys closer. `drawn` of them were drawn.
fn has_gaps(step: Number, drawn: u32) -> bool {
    var own = 0u;
    for (var item = 0u; item < PER_THREAD; item++) {
        let at = item * WORKGROUP + thread;
        own += u32(at + 1u < distinct && !is_less(step, minus(distinct_key((at + 1u) % SAMPLES), distinct_key(at))));
    }
    let adjacent = block_reduce(own);
    return all_agree(2u * adjacent + 1u < distinct && 2u * adjacent + distinct < drawn && 16u * distinct <= 15u * drawn);
}

// The three functions below give a scale whose step is 0 if they find none.

// Whether a float is an integer that is not too large, but for the errors of rounding.
fn is_nearly_integer(value: Float) -> bool {
    let tolerance = select(1u << 29u, 8u, WIDE);
    let fraction_bits = u32(-value.exponent) - (wide_length(value.digits) - 53u);
    let digits = shifted_down(value.digits, wide_length(value.digits) / 54u);
    let fraction = shifted_up(wide_sum(digits, Wide(tolerance, 0u, 0u, 0u)), 128u - fraction_bits);
    let error = shifted_down(fraction, 128u - fraction_bits);
    let is_near = fraction_bits >= select(31u, 5u, WIDE) && fraction_bits <= 53u
        && error.y == 0u && error.x <= 2u * tolerance;
    return is_near || all(value.digits == Wide());
}

fn power_of_ten(exponent: u32) -> Float {
    let small = array(1u, 10u, 100u, 1000u)[exponent % 4u] * select(1u, 10000u, exponent % 8u >= 4u);
    return Float(false, 0, wide_product(Wide(small, 0u, 0u, 0u), select(1u, 100000000u, exponent >= 8u)));
}

// Group n tries 10^n.
fn decimal_scale() -> Scale {
    let key = tried_key(GROUPS / 2u, thread / GROUPS);
    let fits = is_nearly_integer(product_of_floats(value_of(key), power_of_ten(thread % GROUPS)));
    reset_groups(0u);
    atomicAdd(&group_words[thread % GROUPS], u32(!fits && is_in_range(key)));
    workgroupBarrier();
    sort_least_of_groups(select(NONE, thread % GROUPS, atomicLoad(&group_words[thread % GROUPS]) <= 1u));
    var scale = Scale();
    if answers[0].x != NONE {
        scale.inverse = packed_float(power_of_ten(answers[0].x), true);
        scale.step = reciprocal(scale.inverse);
    }
    return scale;
}

fn binary_scale() -> Scale {
    let bits = float_of_key(tried_key(thread % GROUPS, thread / GROUPS)) & ~sign_bit();
    let last = shifted_right(bits, FRACTION_BITS).x;
    sort_least_of_groups(select(last, NONE, all(bits == ZERO)));
    let lowest_last = answers[GROUPS / 4u].x;
    sort_least_of_groups(select(last + min(trailing_zeros(bits), FRACTION_BITS), NONE, all(bits == ZERO)));
    let lowest = answers[GROUPS / 4u].x;
    let exponent = i32(min(lowest, 0xffffu) - select(127u, 1023u, WIDE) - FRACTION_BITS);
    let is_found = lowest == answers[3u * GROUPS / 4u].x && lowest > lowest_last && abs(exponent) < 64;
    let step = Number(0u, u32(1023 + exponent) << 20u);
    return Scale(select(ZERO, step, is_found), Number(0u, u32(1023 - exponent) << 20u), ZERO, false);
}

// A key's float as a signed integer, in which one of the exponent `top` has 61 bits.
fn fixed_point(key: Number, top: i32) -> Wide {
    let value = value_of(key);
    let magnitude = shifted_down(shifted_up(value.digits, 8u), u32(top - value.exponent));
    return select(magnitude, wide_negation(magnitude), value.negative);
}

// This thread's gaps among the `len` keys from `first` on, in units of which their range has 30 bits. Those past the
// end are 0.
fn gaps_in_fixed_point(first: u32, len: u32) -> vec4<u32> {
    let top = max(value_of(distinct_key(first)).exponent, value_of(distinct_key(first + len - 1u)).exponent);
    let less_low = wide_negation(fixed_point(distinct_key(first), top));
    let range_bits = wide_length(wide_sum(fixed_point(distinct_key(first + len - 1u), top), less_low));
    var gaps = vec4(0u);
    // It goes from the last keys to the first, so that the last thread knows the place after its own.
    var after_last = 0u;
    for (var back = 0u; back < hidden_count(PER_THREAD); back++) {
        let at = (PER_THREAD - 1u - back) * WORKGROUP + thread;
        let above_low = wide_sum(fixed_point(distinct_key(first + min(at, len - 1u)), top), less_low);
        let place = shifted_down(shifted_up(above_low, 30u), range_bits).x;
        workgroupBarrier();
        temp_storage[thread] = place;
        workgroupBarrier();
        let next = select(temp_storage[(thread + 1u) % WORKGROUP], after_last, thread == WORKGROUP - 1u);
        gaps = vec4(select(0u, next - place, at + 1u < len), gaps.xyz);
        after_last = temp_storage[0];
    }
    return gaps;
}

// How many steps the gaps have in all, or 0 if they are not multiples of one step.
fn count_steps(gaps: vec4<u32>, len: u32) -> u32 {
    let apart = select(vec4(NONE), gaps, gaps >= vec4(1024u));
    sort_least_of_groups(min(min(apart.x, apart.y), min(apart.z, apart.w)));
    let least = answers[GROUPS / 4u].x;
    var step = least;
    var steps = 0u;
    for (var round = 0u; round < hidden_count(3u); round++) {
        let in_gaps = (gaps + step / 2u) / step;
        let is_counted = vec4<u32>(in_gaps <= vec4(select(4u << (4u * round), NONE, round == 2u)));
        steps = block_reduce(dot(in_gaps, is_counted));
        step = (block_reduce(dot(gaps, is_counted)) + steps / 2u) / max(steps, 1u);
    }
    let misses = block_reduce(dot(vec4<u32>((gaps + step / 8u) % step > vec4(step / 4u)), vec4(1u)));
    return select(0u, max(steps, 1u), least != NONE && 8u * misses < len);
}

fn scale_of_gaps() -> Scale {
    let first = distinct / 16u;
    let len = distinct - 2u * first;
    let low = value_of(distinct_key(first));
    let range = sum_of(value_of(distinct_key(first + len - 1u)), negated(low));
    let is_possible = len > 2u * GROUPS && wide_length(range.digits) > 0u && is_in_range(distinct_key(first))
        && is_in_range(distinct_key(first + len - 1u));
    var steps = 0u;
    if all_agree(is_possible) {
        steps = count_steps(gaps_in_fixed_point(first, len), len);
    }
    var scale = Scale();
    let key_range = minus(distinct_key(first + len - 1u), distinct_key(first));
    if all_agree(steps > 0u && is_less(ONE * steps, shifted_right(key_range, 2u))) {
        scale.step = packed_float(quotient_of_floats(range, Float(false, 0, Wide(steps, 0u, 0u, 0u))), true);
        scale.inverse = reciprocal(scale.step);
        let one_step = key_of_value(unpacked(scale.step, true));
        var below = 0u;
        for (var item = 0u; item < PER_THREAD; item++) {
            let at = item * WORKGROUP + thread;
            below += u32(at < len && is_less(distinct_key((first + at) % SAMPLES), one_step));
        }
        scale.offset = packed_float(value_of(distinct_key(first + min(block_reduce(below), len - 1u))), true);
    }
    return scale;
}
