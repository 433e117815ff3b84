// The entry point of every kernel. It numbers the threads, and calls the kernel's `fn main(group: u32)` with the
// workgroup's index in a grid of one or two dimensions.
//
// Kernels share it because the built-in values that it takes differ from device to device, and naga cannot gather them
// in a struct for Direct3D.

import package::block::thread::{WORKGROUP, lanes, thread};
import package::testing::subgroups::EMULATED_LANES;
import package::util::dispatch::params;
import kernel::main;

// Whether the device has subgroup operations, and they passed the self-test.
const SUBGROUPS: bool = constants::SUBGROUPS;
// Whether the compiler refuses a barrier that it cannot prove all threads reach, as a browser's does. It takes `lanes`
// to differ between threads, so no barrier may then depend on that.
const CHECKS_UNIFORMITY: bool = constants::CHECKS_UNIFORMITY;
// Whether the kernel is a caller's own, which the caller dispatches, and which therefore has no `params`.
const CALLERS_KERNEL: bool = constants::CALLERS_KERNEL;
// The workgroups in a row of the library's own grids, where one row cannot hold them all.
const GRID_WIDTH: u32 = constants::GRID_WIDTH;

@if(!SUBGROUPS)
@compute @workgroup_size(WORKGROUP)
fn entry(
    @builtin(local_invocation_index) index: u32,
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
) {
    thread = index;
    run(id, grid);
}

@if(SUBGROUPS && !EMULATED)
@compute @workgroup_size(WORKGROUP)
fn entry(
    @builtin(local_invocation_index) index: u32,
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) size: u32,
) {
    number_threads(index, subgroup, subgroups, lane, size);
    run(id, grid);
}

// In tests, threads are dealt to the emulated subgroups in turn, so a kernel that assumes the usual order goes wrong.
@if(EMULATED)
@compute @workgroup_size(WORKGROUP)
fn entry(
    @builtin(local_invocation_index) index: u32,
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
) {
    let subgroups = (WORKGROUP + EMULATED_LANES - 1u) / EMULATED_LANES;
    number_threads(index, index % subgroups, subgroups, index / subgroups, EMULATED_LANES);
    run(id, grid);
}

// No specification relates `local_invocation_index` to subgroups, so threads are numbered by subgroup and lane instead.
// That needs every subgroup to be full. Where one is not, `lanes` is 1, and the block modules use workgroup memory.
//
// Direct3D 12 has no number for a subgroup, so naga divides `local_invocation_index` by the size. There, only the
// self-test shows that a device packs its threads in that order.
fn number_threads(index: u32, subgroup: u32, subgroups: u32, lane: u32, size: u32) {
    let full = subgroups * size == WORKGROUP;
    thread = select(index, subgroup * size + lane, full);
    lanes = select(1u, size, full);
}

// A dispatch with more workgroups than fit one dimension is a rectangle, whose last few workgroups have no work.
//
// The width is a constant, and not `grid.x`. On Direct3D 12, wgpu fills in `num_workgroups` for an indirect dispatch
// only if the host has left its validation of indirect calls on.
@if(!CALLERS_KERNEL)
fn run(id: vec3<u32>, grid: vec3<u32>) {
    let group = id.y * GRID_WIDTH + id.x;
    if group < params.groups {
        main(group);
    }
}

// How many workgroups run `main` in this dispatch. An indirect dispatch of the library's own may run fewer.
@if(!CALLERS_KERNEL)
fn workgroup_count() -> u32 {
    return params.groups;
}

@if(CALLERS_KERNEL)
var<private> grid_size: u32;

@if(CALLERS_KERNEL)
fn run(id: vec3<u32>, grid: vec3<u32>) {
    grid_size = grid.x * grid.y;
    main(id.y * grid.x + id.x);
}

@if(CALLERS_KERNEL)
fn workgroup_count() -> u32 {
    return grid_size;
}
