// One thread filters four neighbouring values down, into a stack of four new rows. `between` has a vector of the
// four rows for each value.
//
// The input may hold only some of the old rows that a stack needs. Its sums then wait in `between`.

// As whole samples would be. A weighted colour stays between black and white at its alpha.
fn clamped(sums: mat4x4<f32>, lane: u32) -> vec4<f32> {
    let largest = f32(params.largest);
    if !WEIGHTED {
        return clamp(sums[lane], vec4(0.0), vec4(largest));
    }
    let white = sums[lane | (LANES - 1u)] * largest;
    return select(clamp(sums[lane], min(white, vec4(0.0)), max(white, vec4(0.0))), sums[lane], is_alpha()[lane]);
}

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    if index >= params.quads * params.stacks {
        return;
    }
    open_input();
    let stack = params.first_stack + index / params.quads;
    let first = firsts[params.firsts_at + stack];
    var sums = mat4x4<f32>();
    if params.resumes != 0u {
        sums = mat4x4(between[4u * index], between[4u * index + 1u], between[4u * index + 2u], between[4u * index + 3u]);
    }
    let end = min(first + params.taps, params.end_row);
    for (var y = max(first, params.first_row); y < end; y += RUN) {
        for (var turn = 0u; turn < RUN; turn++) { // unroll
            let row = min(y + turn, end - 1u);
            let weight = select(vec4(0.0), weights[stack * params.taps + row - first], y + turn < end);
            let values = load_values(index % params.quads, row);
            sums += mat4x4(weight * values.x, weight * values.y, weight * values.z, weight * values.w);
        }
    }
    for (var lane = 0u; lane < QUAD; lane++) { // unroll
        between[4u * index + lane] = select(sums[lane], clamped(sums, lane), params.finishes != 0u);
    }
}
