// The first and the last of the three dispatches of a product of spectra. Each workgroup takes a few neighbouring rows
// of one plane. Planes lie in the kernel's binding `spectra` by columns, so that the middle dispatch reads whole lines.

import upsweep_gpu::block::thread::{ITEMS, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::fft::lines::{
    conjugate, line_count_log, line_length, place_across, place_of, slots, slots_used, swizzled, transform,
    transform_back,
};
import kernel::{load_value, open_plane, open_tile_output, spectra, store_value};

// Transforms rows that come from the kernel's `open_plane(plane)` and `load_value(place)`.
fn transform_rows(group: u32) {
    let groups_per_plane = ((params.fft.rows - 1u) >> line_count_log()) + 1u;
    let plane = group / groups_per_plane;
    let top = (group % groups_per_plane) << line_count_log();
    open_plane(plane);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let slot = item * WORKGROUP + thread;
        slots[swizzled(slot)] = load_value(place_of(slot) + vec2(0u, top));
    }
    transform();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let place = place_across(item * WORKGROUP + thread);
        if place.x < line_length() && top + place.y < params.fft.rows {
            let column = plane * line_length() + place.x;
            spectra[column * params.fft.across + top + place.y] = slots[swizzled(place.y * line_length() + place.x)];
        }
    }
}

// Takes rows of a tile's product back, and hands them to the kernel's `open_tile_output(tile)` and
// `store_value(place, value)`.
fn transform_rows_back(group: u32) {
    let groups_per_tile = ((params.fft.rows - 1u) >> line_count_log()) + 1u;
    let tile = group / groups_per_tile;
    let top = (group % groups_per_tile) << line_count_log();
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let place = place_across(item * WORKGROUP + thread);
        let column = tile * params.fft.planes * line_length() + min(place.x, line_length() - 1u);
        let value = spectra[column * params.fft.across + min(top + place.y, params.fft.rows - 1u)];
        if place.x < line_length() {
            slots[swizzled(place.y * line_length() + place.x)] = value;
        }
    }
    transform_back();
    open_tile_output(tile);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let slot = item * WORKGROUP + thread;
        let place = place_of(slot) + vec2(0u, top);
        if slot < slots_used() && place.y < params.fft.rows {
            store_value(place, conjugate(slots[swizzled(slot)]));
        }
    }
}
