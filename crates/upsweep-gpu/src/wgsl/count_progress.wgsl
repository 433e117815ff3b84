// One thread counts the pass that it ends, and the copy before it if that left its mark. `submission.rs` says why.
fn main(group: u32) {
    progress[0] += 1u + progress[1];
    progress[1] = 0u;
}
