// Nothing relates `local_invocation_index` to subgroups, so threads are numbered by subgroup and lane instead. That
// needs every subgroup to be full. Where one is not, `lanes` is 1, and kernels take the path that uses no subgroup
// operations.
//
// Direct3D 12 has no number for a subgroup, so naga divides `local_invocation_index` by the size. There, only the
// self-test shows that a device packs its threads in that order.

var<private> thread: u32;
var<private> lanes: u32;

fn number_threads(index: u32, subgroup: u32, subgroups: u32, lane: u32, size: u32) {
    let full = subgroups * size == WORKGROUP;
    thread = select(index, subgroup * size + lane, full);
    lanes = select(1u, size, full);
}
