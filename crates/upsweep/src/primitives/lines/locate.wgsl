// Two rounds, a thread to an element: each line's place becomes the highest, and then the elements that equal the
// wanted one lower it. A place is the low word of two.

// The bits of an element, high word last, in which all zeros are alike and so are all NaNs.
fn plain(low: u32, high: u32) -> vec2<u32> {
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
    let line = at / params.line;
    let place = at % params.line;
    let slot = params.places_at + 2u * line;
    if params.round == 0u {
        if place == 0u {
            atomicStore(&places[slot], 0xffffffffu);
        }
        return;
    }
    let own = params.input_at + at * params.words;
    let other = params.wanted_at + line * params.words;
    let last = params.words - 1u;
    let is_wanted = all(plain(input[own], input[own + last]) == plain(wanted[other], wanted[other + last]));
    if is_wanted && place < atomicLoad(&places[slot]) {
        atomicMin(&places[slot], place);
    }
}
