// For tests: the entry point of a device with subgroups of EMULATED_LANES, made of workgroup memory and barriers.
// That is possible because every kernel calls its subgroup operations from all threads at once.

var<workgroup> emulated_ballots: array<atomic<u32>, WORKGROUP / 32u + 4u>;

// It hides the built-in function of that name.
fn subgroupBallot(vote: bool) -> vec4<u32> {
    workgroupBarrier();
    atomicStore(&emulated_ballots[thread / 32u], 0u);
    workgroupBarrier();
    atomicOr(&emulated_ballots[thread / 32u], u32(vote != (WRONG_BALLOTS && thread == 7u)) << (thread % 32u));
    workgroupBarrier();
    var ballot = vec4(0u);
    for (var word = 0u; word < select(lanes / 32u, 1u, SHORT_BALLOTS); word++) {
        ballot[word] = atomicLoad(&emulated_ballots[(thread - thread % lanes) / 32u + word]);
    }
    return ballot;
}

@compute @workgroup_size(WORKGROUP)
fn entry(
    @builtin(local_invocation_index) index: u32,
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
) {
    // Threads are dealt to the subgroups in turn, so a kernel that assumes the usual order goes wrong.
    let subgroups = (WORKGROUP + EMULATED_LANES - 1u) / EMULATED_LANES;
    number_threads(index, index % subgroups, subgroups, index / subgroups, EMULATED_LANES);
    let group = id.y * grid.x + id.x;
    if group < params.groups {
        main(group);
    }
}
