// One workgroup takes neighbouring rows of one tile back.
//
// Needs `open(tile)` and `store(place, value)`.

fn main(group: u32) {
    let groups_per_tile = ((params.rows - 1u) >> line_count_log()) + 1u;
    let tile = group / groups_per_tile;
    let top = (group % groups_per_tile) << line_count_log();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let place = place_across(item * WORKGROUP + thread);
        let column = tile * params.planes * line_length() + min(place.x, line_length() - 1u);
        let value = spectra[column * params.across + min(top + place.y, params.rows - 1u)];
        if place.x < line_length() {
            slots[at(place.y * line_length() + place.x)] = value;
        }
    }
    transform_back();
    open(tile);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let slot = item * WORKGROUP + thread;
        let place = place_of(slot) + vec2(0u, top);
        if slot < slots_used() && place.y < params.rows {
            store(place, conjugate(slots[at(slot)]));
        }
    }
}
