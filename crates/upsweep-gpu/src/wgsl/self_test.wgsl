// Each thread gives its result of a workgroup scan, of a ballot, and of an exchange across a barrier among 16
// threads. Those are all the uses that kernels have for subgroups. A thread writes at its own number, so a device that
// numbers two threads alike leaves a gap. `self_test.rs` has the answers.

alias Value = u32;

var<workgroup> offered: array<u32, WORKGROUP>;

fn identity() -> Value {
    return 0u;
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier + later;
}

fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    let value = (index + 1u) * 2654435761u;
    open_ballots();
    let scanned = scan_workgroup(value);
    let ballot = team_votes(value >> 31u == 1u);
    offered[thread] = value;
    sync_lanes(16u);
    answers[index] = vec4(scanned.before, scanned.total, ballot, offered[thread ^ 15u]);
}
