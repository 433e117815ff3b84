// The entry point on a device with subgroups.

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
    // A 2-D grid is padded with workgroups that have no work.
    let group = id.y * grid.x + id.x;
    if group < params.groups {
        main(group);
    }
}
