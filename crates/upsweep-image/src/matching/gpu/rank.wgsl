// One workgroup finds the best of each segment of a row, and of the row.

fn main(y: u32) {
    var in_row = identity();
    for (var segment = thread; segment < segments(); segment += WORKGROUP) {
        var best = identity();
        for (var lane = 0u; lane < ITEMS; lane++) { // unroll
            best = combine(best, candidate(y, segment * SEGMENT + lane, true));
        }
        bests[segment_at(y, segment)] = vec4(best, 0u, 0u);
        in_row = combine(in_row, best);
    }
    in_row = scan_workgroup(in_row).total;
    if thread == 0u {
        bests[y] = vec4(in_row, 0u, 0u);
    }
}
