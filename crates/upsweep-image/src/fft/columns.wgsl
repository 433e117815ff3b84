// One workgroup owns neighbouring columns of `spectra`. A plane has `params.across` of them.

fn plane_len() -> u32 {
    return params.across * line_length();
}

// Whether a slot of the workgroup that starts at `first` is in the plane, and among its top `rows`.
fn holds(first: u32, slot: u32, rows: u32) -> bool {
    return slot < slots_used() && first + slot < plane_len() && place_of(slot).x < rows;
}

fn transform_columns(plane: u32, first: u32) {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let slot = item * WORKGROUP + thread;
        let held = holds(first, slot, params.rows);
        slots[at(slot)] = select(vec2(0.0), spectra[plane * plane_len() + select(0u, first + slot, held)], held);
    }
    transform();
}

fn store_columns(plane: u32, first: u32, rows: u32) {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let slot = item * WORKGROUP + thread;
        if holds(first, slot, rows) {
            spectra[plane * plane_len() + first + slot] = slots[at(slot)];
        }
    }
}

// Its plane or tile, and its first value in that.
fn columns_of(group: u32) -> vec2<u32> {
    let groups_per_plane = ((params.across - 1u) >> line_count_log()) + 1u;
    return vec2(group / groups_per_plane, group % groups_per_plane * slots_used());
}
