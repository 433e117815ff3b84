// One workgroup transforms neighbouring rows of one plane, and stores them by columns.
//
// Needs `open(plane)` and `load(place)`.

fn main(group: u32) {
    let groups_per_plane = ((params.rows - 1u) >> line_count_log()) + 1u;
    let plane = group / groups_per_plane;
    let top = (group % groups_per_plane) << line_count_log();
    open(plane);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let slot = item * WORKGROUP + thread;
        slots[at(slot)] = load(place_of(slot) + vec2(0u, top));
    }
    transform();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let place = place_across(item * WORKGROUP + thread);
        if place.x < line_length() && top + place.y < params.rows {
            let column = plane * line_length() + place.x;
            spectra[column * params.across + top + place.y] = slots[at(place.y * line_length() + place.x)];
        }
    }
}
