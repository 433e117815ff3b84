// One thread counts the pass that it ends, and the copies since the last such pass. Each of those has cleared a mark
// of its own, after the counter. `submission.rs` says why.
fn main(group: u32) {
    var finished = 1u;
    for (var mark = 1u; mark <= MARKS; mark++) {
        finished += u32(progress[mark] == 0u);
    }
    for (var mark = 1u; mark <= MARKS; mark++) {
        progress[mark] = 1u;
    }
    progress[0] += finished;
}
