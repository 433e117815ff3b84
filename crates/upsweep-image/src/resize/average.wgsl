// One thread makes four samples, each the mean of a square of SIDE pixels. A pixel has 1, 2 or 4 lanes.

// Adds up neighbouring pixels of eight values.
fn paired(a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
    if LANES == 1u {
        return vec4(a.xz + a.yw, b.xz + b.yw);
    }
    return select(a + b, vec4(a.xy + a.zw, b.xy + b.zw), LANES == 2u);
}

fn main(group: u32) {
    let quads = (params.new_samples + 3u) / 4u;
    let index = group * WORKGROUP + thread;
    let place = vec2(index % quads, index / quads);
    if place.y >= params.new_rows {
        return;
    }
    open_input();
    var sums = array<vec4<f32>, 4>();
    for (var row = 0u; row < SIDE; row++) { // unroll
        for (var column = 0u; column < SIDE; column++) { // unroll
            sums[column] += load_values(min(place.x * SIDE + column, params.quads - 1u), params.first_row + place.y * SIDE + row);
        }
    }
    let pairs = paired(sums[0], sums[1]);
    let squares = select(pairs, paired(pairs, paired(sums[2], sums[3])), SIDE == 4u);
    store_samples(place.x, place.y, unweighted(squares / f32(SIDE * SIDE)));
}
