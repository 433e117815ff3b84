// Proves that a submission ran to its end, for the reason that `submission.rs` gives.
//
// One thread adds to a counter: 1 for the pass that it ends, and 1 for each copy since the last such pass. Each of
// those copies has cleared a mark of its own, and the marks are set again here.

// The counter, and then the marks.
@group(0) @binding(0) var<storage, read_write> progress: array<u32>;

struct Params {
    groups: u32,
}

// How many copies may follow each other with no pass between them.
const MARKS = 63u;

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
