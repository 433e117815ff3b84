// The entry point on a device with subgroups.
//
// Nothing relates `local_invocation_index` to subgroups, so threads are numbered by subgroup and
// lane instead. That needs every subgroup to be full; where one is not, `lanes` is 1, and kernels
// take the path that uses no subgroup operations.

var<private> thread: u32;
var<private> lanes: u32;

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
    let full = subgroups * size == WORKGROUP;
    thread = select(index, subgroup * size + lane, full);
    lanes = select(1u, size, full);
    // A 2-D grid is padded with workgroups that have no work.
    let group = id.y * grid.x + id.x;
    if group < params.groups {
        main(group);
    }
}
