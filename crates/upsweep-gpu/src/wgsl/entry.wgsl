// The entry point on a device without subgroups.

var<private> thread: u32;

@compute @workgroup_size(WORKGROUP)
fn entry(
    @builtin(local_invocation_index) index: u32,
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
) {
    thread = index;
    // A 2-D grid is padded with workgroups that have no work.
    let group = id.y * grid.x + id.x;
    if group < params.groups {
        main(group);
    }
}
