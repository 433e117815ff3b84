// The first step of coding numbers. Each workgroup chooses one block's model from a sample. `choose.rs` is its twin.
//
// It sorts the sample, and proposes mappings from the gaps between its keys. It then estimates each mapping's cost with
// every predictor, and stages the model of the cheapest. A block that would be smaller as bytes keeps no coding, which
// leaves it to `encode_rans.wesl`.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::{hidden_count, params};
import upsweep_gpu::util::input_bytes::{input_bytes, load_bytes};
import package::compress::job::{NUMBERS, load_job, store_job};
import package::numbers::areas::{INVERSE, MODEL, TABLES, TABLE_WORDS, WIDTH, area, number_count};
import package::numbers::dictionary::{finish_dictionary, list_distinct_keys};
import package::numbers::estimate::{
    CORRECTIONS, PREDICTORS, clear_tallies, costs, entropy_of, estimate_series, orders_of, suits_fine_mantissa,
    summaries, tallies,
};
import package::numbers::input::{load_number, open_block};
import package::numbers::keys::{is_float, key_of_stored};
import package::numbers::mapping::{
    DICTIONARY, DICTIONARY_LEN, DIVIDED, FOLDED, HAS_SCALES, MODEL_WORDS, MULTIPLE, SCALED, Mapping, mapping,
};
import package::numbers::model::all_agree;
import package::numbers::noise::{denoised, find_noise, is_noisy};
import package::numbers::number::{ONE, WIDE, ZERO, Number, is_negative, minus, shifted_right, sign_bit, trailing_zeros};
import package::numbers::propose::{
    binary_scale, common_divisor, decimal_scale, distinct, has_gaps, inverse_of_step, scale_of_gaps,
};
import package::numbers::sample::{
    IN_SAMPLE, PER_THREAD, SAMPLES, distinct_key, keep_distinct, place_of, set_listed_key, sort_list,
};
import package::numbers::scaled::{Scale, index_on_scale, is_in_range, is_valid_scale};
import package::numbers::section::FINE_MANTISSA;
import package::rans::streams::stream_count;
@publish import upsweep_gpu::block::sum::{Value, combine, identity};
@publish import package::numbers::scaled::DIGITS;

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> coded: array<atomic<u32>>;

struct Params {
    groups: u32,
    input_offset: u32,
    number_type: u32,
    // How many numbers back the neighbours to the left and above are, or 0 if there are none.
    left: u32,
    above: u32,
}

// The candidates are the kinds of mapping in their own order, of which the last two are decimal, and then these.
const BINARY = 5u;
const OF_GAPS = 6u;

// The cost of the best model so far, which only the first thread knows.
var<private> least_cost: u32;

fn model_word(at: u32) -> u32 {
    return atomicLoad(&coded[area + MODEL + at]);
}

fn stage_pair(at: u32, pair: Number) {
    atomicStore(&coded[area + at], pair.x);
    atomicStore(&coded[area + at + 1u], pair.y);
}

// The cost of these bytes, as the sample's share of them.
fn cost_of_bytes(bytes: u32) -> u32 {
    return min(bytes * 8u * SAMPLES / number_count, 128u * SAMPLES) * 256u;
}

// Fills the sample, and returns the entropy of its bytes.
fn draw_sample() -> u32 {
    clear_tallies();
    for (var item = 0u; item < PER_THREAD; item++) { // unroll
        let stored = load_number(place_of(item * WORKGROUP + thread, 0u));
        set_listed_key(IN_SAMPLE, item * WORKGROUP + thread, key_of_stored(stored));
        for (var byte = 0u; byte < WIDTH / 8u; byte++) { // unroll
            atomicAdd(&tallies[shifted_right(stored, 8u * byte).x % 256u], 1u);
        }
    }
    workgroupBarrier();
    return block_reduce(entropy_of(atomicLoad(&tallies[thread]), SAMPLES * WIDTH / 8u));
}

// Only a block whose sample has one byte is looked at whole.
fn is_one_byte(entropy: u32) -> bool {
    let is_sample = entropy == entropy_of(1u, 1u);
    let repeated = load_bytes(0u) % 256u * 0x01010101u;
    var differences = 0u;
    for (var at = 4u * thread; at < select(0u, input_bytes, is_sample); at += 4u * WORKGROUP) {
        differences |= (load_bytes(at) ^ repeated) << (32u - 8u * min(input_bytes - at, 4u));
    }
    return all_agree(block_reduce(u32(differences != 0u)) == 0u && is_sample);
}

// A NaN, an infinity, a huge value or −0 is at an end of the keys. If there is none, −0 gets an index above all others.
fn scaled_mapping(scale: Scale) -> Mapping {
    let highest = distinct_key(distinct - 1u);
    let end = select(highest, distinct_key(0u), is_in_range(highest) && any(highest != ZERO));
    let has_fill = !is_in_range(end) || all(end == ZERO);
    return Mapping(
        select(SCALED, DIVIDED, scale.divides), select(scale.step, scale.inverse, scale.divides), scale.offset,
        scale.inverse, select(ZERO, end, has_fill),
        select(minus(sign_bit(), ONE), index_on_scale(scale, distinct_key(distinct / 2u)), has_fill),
    );
}

// Sets `mapping`, and returns whether this candidate is worth trying. The candidates must be proposed in order.
fn propose(candidate: u32, median: Number, step: Number, entries: u32) -> bool {
    var is_proposed = true;
    if candidate == MULTIPLE {
        mapping = Mapping(MULTIPLE, step, median, inverse_of_step(step), ZERO, ZERO);
    } else if candidate == FOLDED {
        mapping = Mapping(FOLDED, ONE * trailing_zeros(step), ZERO, ZERO, ZERO, ZERO);
        is_proposed = is_float() && !is_negative(distinct_key(0u));
    } else if candidate == DICTIONARY {
        mapping = Mapping(DICTIONARY, ONE * entries, ZERO, ONE * u32(is_noisy), ZERO, ZERO);
        is_proposed = entries > 0u;
    } else if candidate == DIVIDED {
        // An f32 cannot tell a product from a quotient that was taken in f64.
        is_proposed = WIDE && mapping.kind == SCALED;
        mapping.kind = DIVIDED;
        mapping.factor = mapping.inverse;
    } else if HAS_SCALES {
        var scale: Scale;
        if candidate == SCALED {
            scale = decimal_scale();
        } else if candidate == BINARY {
            scale = binary_scale();
        } else {
            scale = scale_of_gaps();
        }
        is_proposed = is_valid_scale(scale.step, scale.offset);
        if is_proposed {
            mapping = scaled_mapping(scale);
        }
    }
    return all_agree(is_proposed);
}

fn stage_section_head(section: u32, series: u32, is_fine: bool) {
    let at = TABLES + section * TABLE_WORDS;
    atomicStore(&coded[area + at], select(7u - firstLeadingBit(WIDTH), FINE_MANTISSA, is_fine) << 8u);
    stage_pair(at + 1u, summaries[2u * series]);
    stage_pair(at + 3u, summaries[2u * series + 1u]);
}

// Stages the mapping with its best predictor, if that is the best model so far. The first thread calls it.
fn keep_if_cheapest(strides: vec2<u32>) {
    var best = 0u;
    for (var series = 1u; series < hidden_count(PREDICTORS); series++) {
        let is_possible = mapping.kind != FOLDED && all((orders_of(series) == vec2(0u)) | (strides > vec2(0u)));
        best = select(best, series, is_possible && atomicLoad(&costs[series]) < atomicLoad(&costs[best]));
    }
    var cost = atomicLoad(&costs[best]) + atomicLoad(&costs[CORRECTIONS]);
    cost += select(0u, cost / 64u, mapping.kind >= SCALED);
    cost += cost_of_bytes(select(0u, mapping.factor.x * WIDTH / 8u, mapping.kind == DICTIONARY) + 160u);
    if cost < least_cost {
        least_cost = cost;
        let orders = orders_of(best);
        atomicStore(&coded[area + MODEL], params.number_type | (mapping.kind << 8u) | (orders.x << 16u) | (orders.y << 24u));
        stage_pair(MODEL + 1u, strides);
        stage_pair(MODEL + 3u, mapping.factor);
        stage_pair(MODEL + 5u, mapping.offset);
        stage_pair(INVERSE, mapping.inverse);
        // These take the place of a dictionary, which has then been beaten.
        if mapping.kind >= SCALED {
            stage_pair(MODEL + MODEL_WORDS, mapping.fill_key);
            stage_pair(MODEL + MODEL_WORDS + 2u, mapping.fill_index);
        }
        stage_section_head(0u, best, best == 0u && suits_fine_mantissa());
        stage_section_head(1u, CORRECTIONS, false);
    }
}

// Returns the number of entries, or 0 if there is no dictionary.
fn make_dictionary(step: Number) -> u32 {
    let is_wanted = has_gaps(step, min(SAMPLES, number_count)) || is_noisy;
    let found = list_distinct_keys(select(0u, number_count, is_wanted));
    let entries = select(0u, found, found <= DICTIONARY_LEN);
    finish_dictionary(entries);
    return entries;
}

fn main(group: u32) {
    var job = load_job(group);
    if job.len == 0u || job.len % (WIDTH / 8u) != 0u {
        return;
    }
    open_block(job, params.number_type);
    let strides = vec2(params.left, params.above) * vec2<u32>(vec2(params.left, params.above) < vec2(number_count));
    let entropy = draw_sample();
    let as_bytes = select(entropy + cost_of_bytes(100u * stream_count(job.len)), 0u, is_one_byte(entropy));
    least_cost = as_bytes;

    sort_list(IN_SAMPLE, hidden_count(SAMPLES));
    let middle = distinct_key(SAMPLES / 2u);
    distinct = keep_distinct();
    if WIDE {
        find_noise(distinct);
    }
    let median = denoised(middle);
    let step = common_divisor(median);
    let entries = make_dictionary(step);
    for (var candidate = 0u; candidate <= hidden_count(select(DICTIONARY, OF_GAPS, HAS_SCALES)); candidate++) {
        if propose(candidate, median, step, entries) {
            estimate_series(strides);
            if thread == 0u {
                keep_if_cheapest(strides);
            }
        }
    }
    if thread == 0u && least_cost < as_bytes {
        job.coding = NUMBERS;
        store_job(group, job);
    }
}
