// The middle dispatch of a product of spectra. Each workgroup owns a few neighbouring columns of the kernel's binding
// `spectra`, whose rows have been transformed already.

import upsweep_gpu::block::thread::{ITEMS, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::fft::lines::{
    line_count_log, line_length, place_of, slots, slots_used, swizzled, transform, transform_back,
};
import kernel::{multiply, others, spectra};

fn plane_len() -> u32 {
    return params.fft.across * line_length();
}

// Whether a slot of the workgroup that starts at `first` is in the plane, and among its top `rows`.
fn holds(first: u32, slot: u32, rows: u32) -> bool {
    return slot < slots_used() && first + slot < plane_len() && place_of(slot).x < rows;
}

fn transform_columns(plane: u32, first: u32) {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let slot = item * WORKGROUP + thread;
        let is_inside = holds(first, slot, params.fft.rows);
        slots[swizzled(slot)] = select(
            vec2(0.0), spectra[plane * plane_len() + select(0u, first + slot, is_inside)], is_inside,
        );
    }
    transform();
}

fn store_columns(plane: u32, first: u32, rows: u32) {
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let slot = item * WORKGROUP + thread;
        if holds(first, slot, rows) {
            spectra[plane * plane_len() + first + slot] = slots[swizzled(slot)];
        }
    }
}

// A workgroup's plane or tile, and the index of its first value in that.
fn columns_of(group: u32) -> vec2<u32> {
    let groups_per_plane = ((params.fft.across - 1u) >> line_count_log()) + 1u;
    return vec2(group / groups_per_plane, group % groups_per_plane * slots_used());
}

// Transforms the columns of each of a tile's planes, multiplies them by a plane of the kernel's binding `others`, and
// takes the columns of the sum back, into the tile's first plane. The whole spectrum therefore never leaves the
// workgroup. The kernel's `multiply(own, other, index)` must return the conjugate of its product.
fn multiply_columns(group: u32) {
    let own = columns_of(group);
    let first_plane = own.x * params.fft.planes;
    var sums = array<vec2<f32>, ITEMS>();
    for (var plane = 0u; plane < params.fft.planes; plane++) {
        transform_columns(first_plane + plane, own.y);
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let slot = item * WORKGROUP + thread;
            let index = min(own.y + slot, plane_len() - 1u);
            sums[item] += multiply(slots[swizzled(slot)], others[plane * plane_len() + index], index);
        }
    }
    for (var item = 0u; item < ITEMS; item++) { // unroll
        slots[swizzled(item * WORKGROUP + thread)] = sums[item] / f32(plane_len());
    }
    transform_back();
    store_columns(first_plane, own.y, params.kept_rows);
}
