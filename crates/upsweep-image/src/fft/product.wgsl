// Finishes the spectra of a tile's planes, multiplies each with one of `others`, and takes the columns of their
// sum back, into the tile's first plane.
//
// Needs `product(own, other, index)`, which gives a conjugate.

fn main(group: u32) {
    let own = columns_of(group);
    let first_plane = own.x * params.planes;
    var sums = array<vec2<f32>, ITEMS>();
    for (var plane = 0u; plane < params.planes; plane++) {
        transform_columns(first_plane + plane, own.y);
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let slot = item * WORKGROUP + thread;
            let index = min(own.y + slot, plane_len() - 1u);
            sums[item] += product(slots[at(slot)], others[plane * plane_len() + index], index);
        }
    }
    for (var item = 0u; item < ITEMS; item++) { // unroll
        slots[at(item * WORKGROUP + thread)] = sums[item] / f32(plane_len());
    }
    transform_back();
    store_columns(first_plane, own.y, params.kept_rows);
}
