// Each workgroup decodes one block of numbers, in place in the output. `numbers/mod.rs` is its twin.
//
// It decodes the residuals, scans them into indices, and maps those to keys. If a second section follows, it adds
// those corrections. Last, the keys become numbers again. The host cannot know a file's type, so one variant of the
// kernel takes the blocks of 64-bit numbers, and the other takes all the rest.

import upsweep_gpu::block::warp::prepare_ballots;
import upsweep_gpu::util::dispatch::params;
import package::compress::faults::{BAD_PAYLOAD, note_damage, open_payload, payload_word, payload_words, report_damage};
import package::compress::job::{BLOCK_LEN, NUMBERS, load_job};
import package::numbers::block_cells::{CELLS, TILE_BYTES, block_len, block_start, load_tile, store_tile, take_first};
import package::numbers::decode_section::decode_section;
import package::numbers::keys::{BIG_ENDIAN, TYPES, is_float, number_type, stored_of_key, width_of_type};
import package::numbers::mapping::{
    DICTIONARY, DICTIONARY_LEN, DIVIDED, FOLDED, MULTIPLE, SCALED, is_translation, key_of, mapping, simple_key_of,
    stored_origin,
};
import package::numbers::model::{MOST_ACROSS, MOST_ALONG, Predictor, all_agree, broadcast, model_words, read_model};
import package::numbers::number::{
    WIDE, ZERO, Number, cell_of_copies, cell_sum, cell_with, number_in, per_cell, set_width, width,
};
import package::numbers::scaled::is_valid_scale;
import package::numbers::strided_scan::undo_differences;
@publish import upsweep_gpu::block::sum::{Value, combine, identity};
@publish import package::numbers::scaled::DIGITS;

@group(0) @binding(0) var<storage, read_write> jobs: array<u32>;
@group(0) @binding(1) var<storage, read_write> coded: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> reports: array<atomic<u32>>;

struct Params {
    groups: u32,
    coded_offset: u32,
    output_offset: u32,
    reports_offset: u32,
}

// The words of the table of slots, whose memory the scans use too.
const TABLE_LEN = 2048u;

fn model_word(at: u32) -> u32 {
    return payload_word(at);
}

fn is_valid_mapping() -> bool {
    let is_small = mapping.factor.y == 0u;
    let has_scale = is_float() & (width >= 32u) & is_valid_scale(mapping.factor, mapping.offset);
    return (mapping.kind == MULTIPLE)
        | ((mapping.kind == FOLDED) & is_small & (mapping.factor.x < width))
        | ((mapping.kind == DICTIONARY) & is_small & (mapping.factor.x - 1u < DICTIONARY_LEN))
        | (((mapping.kind == SCALED) | ((mapping.kind == DIVIDED) & WIDE)) & has_scale);
}

fn is_valid_model(predictor: Predictor) -> bool {
    let has_type = number_type < 2u * BIG_ENDIAN && number_type % BIG_ENDIAN < TYPES && block_len % (width / 8u) == 0u;
    let has_strides = (predictor.strides < vec2(BLOCK_LEN))
        & ((predictor.strides > vec2(0u)) | (predictor.orders == vec2(0u)));
    return has_type && all(has_strides & (predictor.orders <= vec2(MOST_ALONG, MOST_ACROSS))) && is_valid_mapping();
}

// Turns indices into keys if `maps`, and then keys into numbers if `finishes`.
fn convert_tile(start: u32, maps: bool, finishes: bool) {
    var cells = load_tile(i32(start));
    var converted: array<Number, CELLS>;
    if maps && finishes && is_translation() {
        for (var item = 0u; item < CELLS; item++) { // unroll
            converted[item] = cell_sum(cells[item], cell_of_copies(stored_origin()));
        }
    } else if maps && finishes && mapping.kind < DICTIONARY {
        for (var place = 0u; place < per_cell; place++) {
            for (var item = 0u; item < CELLS; item++) { // unroll
                converted[item] |= cell_with(stored_of_key(simple_key_of(number_in(cells[item], place))), place);
            }
        }
    } else {
        for (var item = 0u; item < CELLS; item++) {
            take_first(&converted);
            converted[CELLS - 1u] = convert_cell(take_first(&cells), maps, finishes);
        }
    }
    store_tile(start, converted);
}

fn convert_cell(cell: Number, maps: bool, finishes: bool) -> Number {
    var converted = ZERO;
    for (var place = 0u; place < per_cell; place++) {
        var number = number_in(cell, place);
        if maps {
            number = key_of(number);
        }
        converted |= cell_with(select(number, stored_of_key(number), finishes), place);
    }
    return converted;
}

fn decode_block(len: u32, bits: u32, predictor: Predictor) {
    var end = model_words();
    var sections = 2u;
    for (var section = 0u; section < sections; section++) {
        end = decode_section(end, len, bits, section == 1u);
        if all_agree(end >= payload_words) {
            sections = 1u;
        }
        if section == 0u {
            undo_differences(len, bits / 8u, predictor);
        }
        storageBarrier();
        for (var start = 0u; start < len; start += TILE_BYTES) {
            convert_tile(start, section == 0u, section + 1u >= sections);
        }
        storageBarrier();
    }
    note_damage(end != payload_words);
}

fn main(group: u32) {
    let job = load_job(group);
    if job.coding != NUMBERS {
        return;
    }
    open_payload(job);
    let code = broadcast(vec4(payload_word(0u) % 256u)).x;
    let bits = width_of_type(code);
    if (bits == 64u) == WIDE {
        number_type = code;
        set_width(bits);
        block_start = params.output_offset + job.content;
        block_len = job.len;
        prepare_ballots();
        let predictor = read_model();
        if all_agree(is_valid_model(predictor)) {
            decode_block(job.len, select(bits, 64u, WIDE), predictor);
        } else {
            note_damage(true);
        }
        report_damage(job, BAD_PAYLOAD);
    }
}
