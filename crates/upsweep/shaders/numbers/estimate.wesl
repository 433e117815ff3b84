// Estimates from a sample what a mapping would cost with each predictor. `choose.rs` is its twin.
//
// A series is the sample's residuals under one predictor, or its corrections. Each thread works out its own samples'
// part in every series, and counts their bit lengths in workgroup memory. Costs are in 1/256 of a bit, and all sums are
// of integers, so their order cannot change the choice.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::hidden_count;
import package::numbers::input::{load_number_if, numbers_are_aligned};
import package::numbers::keys::{key_of_float, key_of_stored};
import package::numbers::mapping::{
    DICTIONARY, index_of, is_exact, is_plain, is_translation, key_of, mapping, simple_index_of, stored_origin,
};
import package::numbers::model::MOST_ALONG;
import package::numbers::number::{
    CELL_WORDS, WIDE, ZERO, Number, bit_length, is_signed_less, magnitude_of, minus,
};
import package::numbers::sample::{PER_THREAD, PROBES, SAMPLES, place_of};
import package::rans::normalize::log2_fixed;

// The predictors are 0 to 5 differences along a row with none across, and then 0 to 2 with one across and with two.
const PREDICTORS = 12u;
const CORRECTIONS = PREDICTORS;
const SERIES = PREDICTORS + 1u;
// A class for each bit length of a residual and its sign, and one for the common value.
const CLASSES = select(34u, 66u, WIDE);
const COMMON_CLASS = CLASSES - 1u;
// An escape costs about what a fine mantissa saves on this many numbers.
const ESCAPE_COST = 64u;

// The probes of each series. Once those have been summed up, the counts of each series' classes take their place.
var<workgroup> tallies: array<atomic<u32>, SERIES * CLASSES>;
// Which probe of each series is its centre, and in the low bits which is its common value.
var<workgroup> picks: array<atomic<u32>, 2u * SERIES>;
// The centre of each series, and then its common value.
var<workgroup> summaries: array<Number, 2u * SERIES>;
// The cost of each series. The last word is signed, and is what a fine mantissa would save on the unpredicted indices.
var<workgroup> costs: array<atomic<u32>, SERIES + 1u>;

// These are also the steps, to the left and upwards, to the neighbour that the series starts from.
fn orders_of(series: u32) -> vec2<u32> {
    return select(vec2(series % 3u, series / 3u - 1u), vec2(series, 0u), series <= MOST_ALONG);
}

// One symbol's part in the entropy, which a sample underestimates by 0.72 bits for each symbol that it has.
fn entropy_of(count: u32, total: u32) -> u32 {
    return select(count * (log2_fixed(total) - log2_fixed(count)) + 185u, 0u, count == 0u);
}

fn clear_tallies() {
    workgroupBarrier();
    for (var turn = 0u; turn * WORKGROUP < SERIES * CLASSES; turn++) {
        atomicStore(&tallies[min(turn * WORKGROUP + thread, SERIES * CLASSES - 1u)], 0u);
    }
    workgroupBarrier();
}

// One sample's number in each series.
fn series_at(place: u32, strides: vec2<u32>) -> array<Number, SERIES> {
    var numbers: array<Number, SERIES>;
    if numbers_are_aligned() {
        for (var series = 0u; series < PREDICTORS; series++) { // unroll
            numbers[series] = load_number_if(place - min(dot(orders_of(series), strides), place), true);
        }
    } else {
        for (var series = 0u; series < PREDICTORS; series++) { // unroll
            numbers[series] = load_number_if(place - min(dot(orders_of(series), strides), place), false);
        }
    }
    let key = key_of_stored(numbers[0]);
    if is_translation() {
        for (var series = 0u; series < PREDICTORS; series++) { // unroll
            numbers[series] = minus(numbers[series], stored_origin());
        }
    } else if is_plain() {
        for (var series = 0u; series < PREDICTORS; series++) { // unroll
            numbers[series] = minus(key_of_float(numbers[series]), mapping.offset);
        }
    } else if mapping.kind < DICTIONARY {
        for (var series = 0u; series < PREDICTORS; series++) { // unroll
            numbers[series] = simple_index_of(key_of_stored(numbers[series]));
        }
    } else {
        // These mappings are long, so the loop stays rolled. It rotates the array, which can then stay in registers.
        for (var turn = 0u; turn < hidden_count(PREDICTORS); turn++) {
            let index = index_of(key_of_stored(numbers[0]));
            for (var series = 0u; series < PREDICTORS - 1u; series++) { // unroll
                numbers[series] = numbers[series + 1u];
            }
            numbers[PREDICTORS - 1u] = index;
        }
    }
    if !is_exact() {
        numbers[CORRECTIONS] = minus(key, key_of(numbers[0]));
    }
    for (var series = 0u; series < PREDICTORS; series++) { // unroll
        numbers[series] = select(ZERO, numbers[series], dot(orders_of(series), strides) <= place);
    }

    // This is Newton's table of differences, first along the rows and then across them.
    for (var order = 0u; order < MOST_ALONG; order++) { // unroll
        for (var back = 0u; back < PREDICTORS - 1u; back++) { // unroll
            let series = PREDICTORS - 1u - back;
            if orders_of(series).x > order {
                numbers[series] = minus(numbers[series - 1u], numbers[series]);
            }
        }
    }
    for (var along = 0u; along < 3u; along++) { // unroll
        let above = minus(numbers[6u + along], numbers[9u + along]);
        numbers[6u + along] = minus(numbers[along], numbers[6u + along]);
        numbers[9u + along] = minus(numbers[6u + along], above);
    }
    return numbers;
}

fn probe(at: u32) -> Number {
    return Number(atomicLoad(&tallies[at]), select(0u, atomicLoad(&tallies[at + u32(WIDE) * SERIES * PROBES]), WIDE));
}

// A centre is the median of a series' probes, and its common value is the commonest of the others. Each probe finds its
// own rank and how many equal it, by looking at all.
fn summarise(numbers: array<Number, SERIES>) {
    workgroupBarrier();
    if thread < PROBES {
        for (var series = 0u; series < SERIES; series++) { // unroll
            for (var word = 0u; word < CELL_WORDS; word++) { // unroll
                atomicStore(&tallies[(word * SERIES + series) * PROBES + thread], numbers[series][word]);
            }
        }
    }
    if thread < 2u * SERIES {
        atomicStore(&picks[thread], 0u);
    }
    workgroupBarrier();
    for (var turn = 0u; turn * WORKGROUP < SERIES * PROBES; turn++) {
        let at = turn * WORKGROUP + thread;
        if at < SERIES * PROBES {
            let own = probe(at);
            var less = 0u;
            var equal = 0u;
            for (var other = 0u; other < hidden_count(PROBES); other++) {
                let number = probe(at - at % PROBES + other);
                less += u32(is_signed_less(number, own));
                equal += u32(all(number == own));
            }
            let is_centre = PROBES / 2u - less < equal;
            let merit = equal * PROBES + PROBES - 1u - less;
            atomicMax(&picks[at / PROBES * 2u + u32(!is_centre)], merit * PROBES + at % PROBES);
        }
    }
    workgroupBarrier();
    if thread < 2u * SERIES {
        let pick = atomicLoad(&picks[thread]);
        let or_centre = select(pick, atomicLoad(&picks[thread - thread % 2u]), pick == 0u);
        summaries[thread] = probe(thread / 2u * PROBES + or_centre % PROBES);
    }
    if thread <= SERIES {
        atomicStore(&costs[thread], 0u);
    }
    clear_tallies();
}

fn class_of(series: u32, number: Number) -> u32 {
    let centre = summaries[2u * series];
    let distance = minus(number, centre);
    let is_centre = all(distance == ZERO);
    let is_common = all(number == summaries[2u * series + 1u]);
    return select(select(bit_length(magnitude_of(distance)) + 1u, COMMON_CLASS, is_common), 0u, is_centre);
}

// Fills `summaries` and `costs` for the current mapping. It takes each number to cost the entropy of its bit length, and
// then the bits below its top one. Every thread must call it.
fn estimate_series(strides: vec2<u32>) {
    for (var item = 0u; item < hidden_count(PER_THREAD); item++) {
        let numbers = series_at(place_of(item * WORKGROUP + thread, 1u), strides);
        if item == 0u {
            summarise(numbers);
        }
        for (var series = 0u; series < SERIES; series++) { // unroll
            if series != CORRECTIONS || !is_exact() {
                atomicAdd(&tallies[series * CLASSES + class_of(series, numbers[series])], 1u);
            } else if thread == 0u {
                // Every correction is the centre, and threads that add to one counter would wait for each other.
                atomicAdd(&tallies[series * CLASSES], WORKGROUP);
            }
        }
    }
    workgroupBarrier();
    for (var turn = 0u; turn * WORKGROUP < SERIES * CLASSES; turn++) {
        let at = turn * WORKGROUP + thread;
        let count = atomicLoad(&tallies[min(at, SERIES * CLASSES - 1u)]);
        if at < SERIES * CLASSES && count > 0u {
            let length = select(at % CLASSES, 0u, at % CLASSES == COMMON_CLASS);
            atomicAdd(&costs[at / CLASSES], entropy_of(count, SAMPLES) + 256u * count * (max(length, 1u) - 1u));
            if at < CLASSES && length > 3u {
                atomicAdd(&costs[SERIES], select(count, 0u - ESCAPE_COST * count, length > 8u));
            }
        }
    }
    workgroupBarrier();
}

// A fine mantissa saves a little on each number from 4 to 128 away, but escapes those much further, which then keep all
// their bits. A sparse array has too few of the former to pay for even one escape that the sample has missed.
fn suits_fine_mantissa() -> bool {
    return i32(atomicLoad(&costs[SERIES])) >= i32(ESCAPE_COST);
}
