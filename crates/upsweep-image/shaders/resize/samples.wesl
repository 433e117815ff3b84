// How the resizing kernels read and write a plane, four samples at a time.
//
// Colours are premultiplied by alpha as they are read, and divided by it as they are written, so that the colour of a
// transparent pixel does not bleed into its neighbours.

import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::input_bytes::{ITEM_BYTES, input_bytes, load_bytes, open_input_bytes};
import upsweep_gpu::util::output_bytes::store_bytes;
import kernel::{alpha, input};

// The kernel's `Params` has this as `part`.
struct Part {
    // The highest sample of the depth, and the one that stands for no colour.
    @align(16) largest: u32,
    neutral: u32,
    // The vectors of four values in an old row.
    vectors: u32,
    // The old rows that `input` holds.
    first_row: u32,
    end_row: u32,
    // The samples in an old row and in a new one, and the new rows that are written.
    old_samples: u32,
    new_samples: u32,
    new_rows: u32,
    // If this is not 0, alpha is read from this byte of `input` on, since a browser cannot bind one block twice.
    alpha_in_input: u32,
    alpha_width: u32,
    alpha_height: u32,
    // Whether this plane has half of alpha's resolution.
    halved_across: u32,
    halved_down: u32,
}

// The values of a pixel.
const LANES: u32 = constants::LANES;
// Whether the last of them is alpha.
const WEIGHTED: bool = constants::WEIGHTED;
// Whether alpha comes from a plane of its own. It is then read from the binding `alpha`, and is not written.
const APART: bool = constants::APART;

// Samples are clamped to their depth. Past the end of the input they may be anything.
fn load_samples(index: u32) -> vec4<f32> {
    let word = load_bytes(index * ITEM_BYTES);
    if ITEM_BYTES == 1u {
        return vec4<f32>((vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu));
    }
    let next = load_bytes(min(index * ITEM_BYTES + 4u, input_bytes - ITEM_BYTES));
    return vec4<f32>(min(vec4(word & 0xffffu, word >> 16u, next & 0xffffu, next >> 16u), vec4(params.part.largest)));
}

fn alpha_at(x: u32, y: u32) -> f32 {
    let index = (min(y, params.part.alpha_height - 1u) - (params.part.first_row << params.part.halved_down))
        * params.part.alpha_width;
    var byte = (index + min(x, params.part.alpha_width - 1u)) * ITEM_BYTES;
    var word: u32;
    if params.part.alpha_in_input == 0u {
        byte += params.alpha_offset;
        word = alpha[byte / 4u];
    } else {
        byte += params.input_offset + params.part.alpha_in_input;
        word = input[byte / 4u];
    }
    return f32(min((word >> (byte % 4u * 8u)) & (0xffffu >> (16u - 8u * ITEM_BYTES)), params.part.largest));
}

// The mean of the alphas under a sample of this plane.
fn alpha_under(x: u32, y: u32) -> f32 {
    let halved = vec2(params.part.halved_across, params.part.halved_down);
    let low = vec2(x, y) << halved;
    let high = low + halved;
    return (
        alpha_at(low.x, low.y) + alpha_at(high.x, low.y) + alpha_at(low.x, high.y) + alpha_at(high.x, high.y)
    ) / 4.0;
}

fn is_alpha() -> vec4<bool> {
    return vec4(false, LANES == 2u, false, true);
}

fn alphas_of(values: vec4<f32>) -> vec4<f32> {
    return select(values.wwww, values.yyww, LANES == 2u);
}

// Four values of a row, with colours times their alpha.
fn load_values(index: u32, y: u32) -> vec4<f32> {
    let row = (y - params.part.first_row) * params.part.old_samples;
    if APART {
        let colours = load_samples(row + 2u * index).xy;
        let alphas = vec2(alpha_under(2u * index, y), alpha_under(2u * index + 1u, y));
        return vec4(colours * alphas, alphas).xzyw;
    }
    let values = load_samples(row + 4u * index);
    return select(values, values * alphas_of(values), !is_alpha() & vec4(WEIGHTED));
}

fn unweighted(values: vec4<f32>) -> vec4<f32> {
    let alphas = alphas_of(values);
    let neutral = f32(params.part.neutral);
    return select(values, neutral + (values - neutral * alphas) / max(alphas, vec4(0.5)), !is_alpha() & vec4(WEIGHTED));
}

// `y` counts from the first row of the output.
fn store_samples(index: u32, y: u32, samples: vec4<f32>) {
    if 4u * index >= params.part.new_samples || y >= params.part.new_rows {
        return;
    }
    let levels = vec4<u32>(clamp(samples, vec4(0.0), vec4(f32(params.part.largest))) + 0.5);
    let byte = params.output_offset + (y * params.part.new_samples + 4u * index) * ITEM_BYTES;
    let count = min(params.part.new_samples - 4u * index, 4u);
    if ITEM_BYTES == 1u {
        store_bytes(byte, dot(levels, vec4(1u, 1u << 8u, 1u << 16u, 1u << 24u)), count);
        return;
    }
    store_bytes(byte, levels.x | (levels.y << 16u), 2u * min(count, 2u));
    if count > 2u {
        store_bytes(byte + 4u, levels.z | (levels.w << 16u), 2u * count - 4u);
    }
}

fn open_input() {
    open_input_bytes(0u, (params.part.end_row - params.part.first_row) * params.part.old_samples * ITEM_BYTES);
}
