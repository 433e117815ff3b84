// One thread filters one value of a stack of four rows across. The workgroup then trades them, so that a thread
// has four neighbouring samples of one row to write.

var<workgroup> traded: array<array<f32, WORKGROUP>, 4>;

fn filtered(stack: u32, value: u32) -> vec4<f32> {
    let pixel = min(value / LANES, params.new_width - 1u);
    let start = 4u * stack * params.quads + value % LANES;
    let first = firsts[params.firsts_at + pixel];
    var sums = vec4(0.0);
    for (var tap = 0u; tap < params.taps; tap += 4u) {
        let weight = weights[tap / 4u * params.new_width + pixel];
        let at = start + min(first + tap + vec4(0u, 1u, 2u, 3u), vec4(params.old_width - 1u)) * LANES;
        sums += mat4x4(between[at.x], between[at.y], between[at.z], between[at.w]) * weight;
    }
    return sums;
}

fn traded_quad(row: u32, quad: u32) -> vec4<f32> {
    let at = 4u * quad;
    return unweighted(vec4(traded[row][at], traded[row][at + 1u], traded[row][at + 2u], traded[row][at + 3u]));
}

fn main(group: u32) {
    const QUADS = WORKGROUP / 4u;
    let groups_per_stack = (params.new_width * LANES + WORKGROUP - 1u) / WORKGROUP;
    let stack = group / groups_per_stack;
    let part = group % groups_per_stack;
    let sums = filtered(stack, part * WORKGROUP + thread);
    for (var row = 0u; row < QUAD; row++) { // unroll
        traded[row][thread] = sums[row];
    }
    workgroupBarrier();

    let row = thread / QUADS;
    let quad = thread % QUADS;
    if !APART {
        store_samples(part * QUADS + quad, 4u * stack + row, traded_quad(row, quad));
    } else if quad < QUADS / 2u {
        let colours = vec4(traded_quad(row, 2u * quad).xz, traded_quad(row, 2u * quad + 1u).xz);
        store_samples(part * QUADS / 2u + quad, 4u * stack + row, colours);
    }
}
