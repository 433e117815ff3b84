// For the Python package: finds the first place in each row that holds that row's wanted element, which turns a
// segmented minimum into an argmin.
//
// It takes two dispatches, with a thread for each element. The first sets every place to the highest index, and in the
// second each element that equals the wanted one lowers it.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> wanted: array<u32>;
// A 64-bit index for each row, of which only the low word is written.
@group(0) @binding(2) var<storage, read_write> places: array<atomic<u32>>;

struct Params {
    groups: u32,
    elements: u32,
    row_len: u32,
    // The words of an element: 1 or 2.
    words: u32,
    is_float: u32,
    round: u32,
}

// The bits of an element, in which all zeros are alike and so are all NaNs. One word is given as both halves.
fn canonical(low: u32, high: u32) -> vec2<u32> {
    let below = select(0u, low, params.words == 2u);
    let magnitude = high & 0x7fffffffu;
    let infinity = select(0x7f800000u, 0x7ff00000u, params.words == 2u);
    if params.is_float == 1u && (magnitude | below) == 0u {
        return vec2(0u);
    }
    if params.is_float == 1u && (magnitude | min(below, 1u)) > infinity {
        return vec2(0xffffffffu);
    }
    return vec2(below, high);
}

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at >= params.elements {
        return;
    }
    let row = at / params.row_len;
    let place = at % params.row_len;
    if params.round == 0u {
        if place == 0u {
            atomicStore(&places[2u * row], 0xffffffffu);
        }
        return;
    }
    let own = at * params.words;
    let other = row * params.words;
    let last = params.words - 1u;
    let is_wanted = all(canonical(input[own], input[own + last]) == canonical(wanted[other], wanted[other + last]));
    if is_wanted && place < atomicLoad(&places[2u * row]) {
        atomicMin(&places[2u * row], place);
    }
}
