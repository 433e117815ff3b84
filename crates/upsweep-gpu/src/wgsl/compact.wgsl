// Gives the chosen items of a tile their slots among the chosen, in order.
//
// Threads choose among the items that they hold, which lie in different rows. They then trade bits,
// so that each has those of a "stretch" of ITEMS neighbouring items, and one scan ranks them all.

var<workgroup> choices: array<u32, WORKGROUP + WORKGROUP / 32u>;
var<workgroup> before_stretch: array<Value, WORKGROUP>;

fn stretch_start(tile: u32) -> u32 {
    return tile * TILE + thread * ITEMS;
}

fn quad_bits(row: u32, chosen: vec4<bool>) -> u32 {
    let bits = select(vec4(0u), vec4(1u, 2u, 4u, 8u) << vec4(4u * row), chosen);
    return bits.x | bits.y | bits.z | bits.w;
}

// Takes the `quad_bits` of all rows, and gives a bit for each item of this thread's stretch that is
// chosen and lies before `len`. A barrier must come before `share_stretch`.
fn trade_choices(tile: u32, len: u32, held: u32) -> u32 {
    choices[skewed(thread)] = held;
    workgroupBarrier();
    var chosen = 0u;
    for (var step = 0u; step < ROWS; step++) {
        let quad = thread * ROWS + step;
        chosen |= ((choices[skewed(quad % WORKGROUP)] >> (quad / WORKGROUP * 4u)) & 15u) << (4u * step);
    }
    let first = stretch_start(tile);
    return extractBits(chosen, 0u, min(max(len, first) - first, ITEMS));
}

// `before` is the scan of the earlier stretches. A barrier must come before `chosen_at`.
fn share_stretch(chosen: u32, before: Value) {
    choices[thread] = chosen;
    before_stretch[thread] = before;
}

struct Chosen {
    // A bit for each chosen item of the quad, from the lowest. Higher bits mean nothing.
    own: u32,
    // The chosen items before the quad in its stretch, with the nearest in the highest bit.
    earlier: u32,
    before_stretch: Value,
}

fn chosen_at(quad: u32) -> Chosen {
    let stretch = quad / ROWS;
    let shift = quad % ROWS * 4u;
    return Chosen(choices[stretch] >> shift, (choices[stretch] << 1u) << (31u - shift), before_stretch[stretch]);
}
