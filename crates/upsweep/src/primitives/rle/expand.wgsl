// One workgroup writes the elements between two cuts. Each finds its run by bisection among the
// ends that lie between the same cuts.

var<workgroup> near_ends: array<u32, TILE>;

fn runs_ended_by(index: u32, runs: u32) -> u32 {
    var ended = 0u;
    var most = runs;
    while ended < most {
        let run = (ended + most) / 2u;
        if near_ends[run] <= index {
            ended = run + 1u;
        } else {
            most = run;
        }
    }
    return ended;
}

fn main(tile: u32) {
    let first_run = cuts[2u * tile];
    let runs = cuts[2u * tile + 2u] - first_run;
    for (var run = thread; run < runs; run += WORKGROUP) {
        near_ends[run] = ends[first_run + run];
    }
    workgroupBarrier();

    let end = cuts[2u * tile + 3u];
    for (var index = cuts[2u * tile + 1u] + thread; index < end; index += WORKGROUP) {
        output[params.output_at + index] = values[params.values_at + first_run + runs_ended_by(index, runs)];
    }
}
